module zarrplan

go 1.23
