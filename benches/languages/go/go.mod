module worker

go 1.23

require zarrplan v0.2.0

replace zarrplan => ../../../bindings/go
