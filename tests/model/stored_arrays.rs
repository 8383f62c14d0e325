//! The chunks and shards that a release wrote, which `tests/formats` keeps.

use std::fs;
use std::path::Path;

use fastrand::Rng;
use zarrplan::transfer::{Read, Target, Write};
use zarrplan::{Layout, Mode};

use crate::judge::host::Host;
use crate::oracle::store::Files;

fn cells(fill: i16) -> [[i16; 7]; 5] {
    [
        [7, 1514, 1771, 2028, 2285, 2542, 2799],
        [3056, -300, -301, -302, -303, -304, 4598],
        [fill, fill, 5369, 5626, 5883, 6140, 6397],
        [fill, fill, 7168, 7425, 7682, 7939, 8196],
        [8453, 8710, 8967, 9224, fill, fill, fill],
    ]
}

fn files_in(folder: &Path, prefix: &str) -> Files {
    let mut files = Files::new();
    for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        let key = format!("{prefix}{}", entry.file_name().display());
        if entry.path().is_dir() {
            files.extend(files_in(&entry.path(), &format!("{key}/")));
        } else {
            files.insert(key, fs::read(entry.path()).unwrap());
        }
    }
    files
}

fn read(host: &mut Host, layout: &Layout, text: &str) -> Vec<i16> {
    let view = layout.transform().select_text(text, Mode::NUMPY).unwrap();
    let read = Read::new(layout, &[Target::new(&view)]).unwrap();
    let mut bytes = vec![0xa5; read.request_size()];
    host.read(&read, &mut bytes, &mut Rng::with_seed(0)).unwrap();
    bytes.as_chunks().0.iter().copied().map(i16::from_ne_bytes).collect()
}

#[test]
fn every_stored_array_keeps_its_cells_and_can_be_changed() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/formats/zarr-5eba354");
    let mut paths = Vec::from_iter(fs::read_dir(folder).unwrap().map(|file| file.unwrap().path()));
    paths.retain(|path| path.is_dir());
    assert_eq!(paths.len(), 12);
    for path in paths {
        let mut host = Host::new(files_in(&path, ""));
        let metadata = host.files.get("zarr.json").unwrap_or_else(|| &host.files[".zarray"]);
        let layout = Layout::from_json(metadata).unwrap();
        let mut cells = cells(if path.ends_with("v2-null-fill") { 0 } else { -1 });
        assert_eq!(read(&mut host, &layout, ""), cells.as_flattened(), "{path:?}");
        // These fetch parts of objects.
        for (y, row) in cells.iter().enumerate() {
            assert_eq!(read(&mut host, &layout, &y.to_string()), row, "{path:?}");
        }

        cells[2][3] = 99;
        let cell = layout.transform().select_text("2, 3", Mode::NUMPY).unwrap();
        let write = Write::new(&layout, &[Target::new(&cell)]).unwrap();
        host.write(&write, &cells[2][3].to_ne_bytes()).unwrap();
        assert_eq!(read(&mut host, &layout, ""), cells.as_flattened(), "{path:?}");
    }
}
