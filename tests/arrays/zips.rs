//! Zip files as people make them, and damaged ones. `tests/peers` has those of real zippers.

use std::fs;
use std::io::Write;

pub use rawzip::CompressionMethod as Method;
use rawzip::ZipArchiveWriter;
use rawzip::path::EntryPath;
use tempfile::{NamedTempFile, TempPath};
use zarrplan::transfer::FetchRange::Range;
use zarrplan::{Error, Store, store::Settings};

/// An archive with the names just as they are given. DEFLATE is of blocks that are not compressed.
pub fn zip(entries: &[(impl AsRef<[u8]>, impl AsRef<[u8]>)], method: Method) -> TempPath {
    let mut archive = ZipArchiveWriter::new(Vec::new());
    for (name, bytes) in entries {
        let (name, bytes) = (EntryPath::verbatim(name.as_ref()), bytes.as_ref());
        let (mut entry, _) = archive.new_file(name).compression_method(method).start().unwrap();
        if method == Method::DEFLATE {
            for block in bytes.chunks(u16::MAX.into()) {
                let [low, high] = (block.len() as u16).to_le_bytes();
                entry.write_all(&[&[0, low, high, !low, !high], block].concat()).unwrap();
            }
            entry.write_all(&[1, 0, 0, !0, !0]).unwrap();
        } else {
            entry.write_all(bytes).unwrap();
        }
        let facts = rawzip::DataDescriptorOutput::new(rawzip::crc32(bytes), bytes.len() as u64);
        entry.finish(facts).unwrap();
    }
    file_of(&archive.finish().unwrap())
}

fn file_of(bytes: &[u8]) -> TempPath {
    let mut file = NamedTempFile::new().unwrap();
    file.write_all(bytes).unwrap();
    file.into_temp_path()
}

/// An archive whose entries hold their own names.
fn zip_of_names(names: &[&str]) -> TempPath {
    zip(&names.iter().map(|name| (name, name)).collect::<Vec<_>>(), Method::STORE)
}

fn text(store: &Store, key: &str) -> Option<String> {
    store.get(key).unwrap().map(|bytes| String::from_utf8(bytes).unwrap())
}

/// An archive of one entry, with bytes replaced at an offset from its record in the directory.
fn patched(method: Method, offset: isize, patch: &[u8]) -> TempPath {
    let mut bytes = fs::read(zip(&[("key", "the bytes")], method)).unwrap();
    let record = bytes.windows(4).position(|start| start == b"PK\x01\x02").unwrap();
    bytes[record.wrapping_add_signed(offset)..][..patch.len()].copy_from_slice(patch);
    file_of(&bytes)
}

#[test]
fn names_are_read_as_zippers_write_them() {
    let entries: [(&[u8], &str); 7] = [
        (b"a/b", "first"),
        (b"./a/b", "second"),
        (b"a\\b", "last"),
        (b"/rooted", ""),
        (b"h\x94he", "code page"),
        (b"../outside", ""),
        (b"folder\\", ""),
    ];
    let file = zip(&entries, Method::STORE);
    let store = Store::open(&file).unwrap();
    assert_eq!(store.keys("").unwrap(), ["a/b", "höhe", "rooted"]);
    assert_eq!(text(&store, "a/b").unwrap(), "last");
}

#[test]
fn a_zipped_folder_is_the_root_and_may_still_be_named() {
    let names = ["in/x.zarr/.zgroup", "in/x.zarr/t/0", "__MACOSX/in/._x.zarr", "in/.DS_Store"];
    let file = zip_of_names(&names);
    for inside in ["", "in/x.zarr", "/in/x.zarr/"] {
        let store = Store::open(format!("{}/{inside}", file.display())).unwrap();
        assert_eq!(store.keys("").unwrap(), [".zgroup", "t/0"], "{inside}");
    }
    for inside in ["t", "in/x.zarr/t"] {
        assert_eq!(text(&Store::open(file.join(inside)).unwrap(), "0").unwrap(), names[1]);
        let store = Store::open(&file).unwrap();
        assert_eq!(store.keys(inside).unwrap(), [format!("{inside}/0")]);
        assert_eq!(text(&store, &format!("{inside}/0")).unwrap(), names[1]);
    }
}

#[test]
fn a_member_keeps_the_name_that_it_shares_with_the_top_folder() {
    let file = zip_of_names(&["a/zarr.json", "a/a/zarr.json", "a/c/0"]);
    let store = Store::open(&file).unwrap();
    assert_eq!(text(&store, "a/zarr.json").unwrap(), "a/a/zarr.json");
    assert_eq!(text(&store, "a/c/0"), None);
}

#[test]
fn other_folders_are_not_left_out() {
    for names in [&["a/zarr.json", "b/zarr.json"][..], &["c/0", "c/1"], &["é/.zarray", "ê"], &[]]
    {
        let file = zip_of_names(names);
        assert_eq!(Store::open(&file).unwrap().keys("").unwrap(), names);
    }
}

#[test]
fn a_file_that_is_no_zip_is_refused_for_what_it_is() {
    let folder = tempfile::tempdir().unwrap();
    let whole = fs::read(zip_of_names(&["a", "b"])).unwrap();
    for (name, bytes, cause) in [
        ("zarr.json", &b"{}"[..], "open its folder"),
        ("data.nc", b"CDF\x01", "not a zip file"),
        ("empty.zip", b"", "not a zip file"),
        ("cut.zip", &whole[..whole.len() - 30], "cut short"),
    ] {
        let path = folder.path().join(name);
        fs::write(&path, bytes).unwrap();
        for location in [path.join("inside"), path] {
            let message = Store::open(location).unwrap_err().to_string();
            assert!(message.contains(name) && message.contains(cause), "{message}");
        }
    }
}

#[test]
fn what_is_not_supported_is_named() {
    for (offset, patch, cause) in [(8, 1, "encrypted"), (10, 12, "BZIP2"), (10, 9, "DEFLATE64")] {
        let file = patched(Method::STORE, offset, &[patch]);
        let error = Store::open(&file).unwrap().get("key").unwrap_err();
        assert!(matches!(&error, Error::Unsupported { message, .. } if message.contains(cause)));
    }
}

#[test]
fn damage_is_found_before_it_sizes_a_buffer() {
    // The data, the checksum, each size, both sizes, and the entry's offset.
    let huge = [0xf0; 8];
    let patches = [(-23, &b"?"[..]), (16, b"?"), (20, &[3]), (24, &[3]), (24, &huge[4..])];
    for (offset, patch) in patches.into_iter().chain([(20, &huge[..]), (42, &[1]), (45, &[1])]) {
        for method in [Method::STORE, Method::DEFLATE] {
            let file = patched(method, offset, patch);
            let error = Store::open(&file).unwrap().get_range("key", Range(0..9)).unwrap_err();
            assert!(matches!(error, Error::Parse { .. }), "{offset}: {error}");
            assert!(error.to_string().starts_with(&format!("{}/key: ", file.display())));
        }
    }
}

#[test]
fn only_a_deflated_entry_must_fit_a_buffer_whole() {
    let mut settings = Settings::default();
    settings.max_buffer = 5;
    let get = |method| {
        let file = zip(&[("key", "the bytes")], method);
        Store::open(&file).unwrap().with_settings(settings).get_range("key", Range(0..3))
    };
    assert_eq!(get(Method::STORE), Ok(Some((b"the".into(), Some(9)))));
    assert!(matches!(get(Method::DEFLATE), Err(Error::Limit { .. })));
}

#[test]
fn an_archive_outlasts_its_name_but_not_being_written_over() {
    let (old, new) =
        (zip(&[("key", "old")], Method::STORE), zip(&[("key", "newer")], Method::STORE));
    let [old_store, new_store] = [&old, &new].map(|file| Store::open(file).unwrap());
    let old_bytes = fs::read(&old).unwrap();
    // Windows cannot always replace a file that is open.
    if cfg!(unix) {
        fs::rename(file_of(&fs::read(&new).unwrap()), &old).unwrap();
        assert_eq!(text(&old_store, "key").unwrap(), "old");
    }
    fs::write(&new, old_bytes).unwrap();
    let error = new_store.get_range("key", Range(0..2)).unwrap_err();
    assert!(error.to_string().contains("changed after it was opened"), "{error}");
}
