//! A zip file, to read. Its directory is read once, and the file stays open, so the store is the
//! archive as it was then, even if another takes its name.

use std::borrow::Cow;
use std::fs::File;
use std::io;
use std::ops::Range;
use std::path::Path;
use std::time::SystemTime;

use rawzip::extra_fields::ExtraFieldId;
use rawzip::{
    CompressionMethod, ErrorKind, ReaderAt, ZipArchive, ZipArchiveEntryWayfinder,
    ZipFileHeaderRecord, ZipLocator,
};

use super::folder::{Folder, read_at};
use super::object::clip;
use super::{Backend, Piece, Profile, key};
use crate::call::Call;
use crate::error::{Error, Result, error};
use crate::kernel::deflate::{Inflated, Inflater, Wrapper, crc32};
use crate::kernel::memory;
use crate::transfer::FetchRange;

/// A folder with one of these is an array or a group.
const DOCUMENTS: [&str; 3] = ["zarr.json", ".zarray", ".zgroup"];

/// The upper half of code page 437, which names have unless they are UTF-8.
const CODE_PAGE: &str = "ÇüéâäàåçêëèïîìÄÅÉæÆôöòûùÿÖÜ¢£¥₧ƒáíóúñÑªº¿⌐¬½¼¡«»░▒▓│┤╡╢╖╕╣║╗╝╜╛┐\
                         └┴┬├─┼╞╟╚╔╩╦╠═╬╧╨╤╥╙╘╒╓╫╪┘┌█▄▌▐▀αßΓπΣσµτΦΘΩδ∞φε∩≡±≥≤⌠⌡÷≈°∙·√ⁿ²■\u{a0}";

pub(super) struct Zip {
    location: String,
    archive: ZipArchive<Source>,
    directory: Directory,
    /// What the names of the store's entries start with. It is empty or ends with `/`.
    root: String,
    /// The archive's top folder, if `root` leaves it out and a key may name it all the same.
    top: Option<String>,
}

impl Zip {
    /// If a location is a file, or leads into one, gives that file and the path inside it.
    pub fn split(location: &Path) -> Option<(&Path, String)> {
        let mut paths = location.components().as_path().ancestors();
        let (file, facts) = paths.find_map(|path| Some((path, path.metadata().ok()?)))?;
        let inside = location.strip_prefix(file).ok().filter(|_| facts.is_file())?;
        let parts: Vec<_> = inside.iter().map(|part| part.to_string_lossy()).collect();
        Some((file, parts.join("/")))
    }

    pub fn open(path: &Path, inside: &str, location: String) -> Result<Self> {
        let inside = key::normalize(inside)?;
        let read = || {
            let mut buffer = memory::zeroed(rawzip::MAX_CENTRAL_DIRECTORY_RECORD_SIZE)?;
            let archive = locate_directory(path, &mut buffer)?;
            Ok((Directory::read(&archive, &mut buffer)?, archive))
        };
        let (directory, archive) = read().map_err(|error: Error| error.at(path.display()))?;
        let mut zip = Self { location, archive, directory, root: String::new(), top: None };
        if let Some(root) = zip.directory.only_folder() {
            // A member with the top folder's name has the better claim to that name.
            let top = root.split_inclusive('/').next().map(String::from);
            zip.top = top.filter(|top| zip.directory.under(&[root, top].concat()).is_empty());
            zip.root = root.into();
        }
        if !inside.is_empty() {
            let prefix = key::join(&inside, "");
            (zip.root, zip.top) = ([zip.base(&prefix), &prefix].concat(), None);
        }
        Ok(zip)
    }

    /// What comes before a key in its entry's name.
    fn base(&self, key: &str) -> &str {
        if self.top.as_ref().is_some_and(|top| key.starts_with(top)) { "" } else { &self.root }
    }

    fn read(&self, entry: &Entry, range: &FetchRange, call: &Call) -> Result<Piece> {
        entry.check_supported()?;
        let Source { file, size: file_size, .. } = self.archive.get_ref();
        let (start, end) =
            self.archive.get_entry(entry.place).map_err(fault)?.compressed_data_range();
        let (size, is_stored) = (entry.place.uncompressed_size_hint(), entry.is_stored());
        // No byte of DEFLATE stands for more than 1032.
        let is_possible = if is_stored { size == end - start } else { size / 1032 <= end - start };
        if end > *file_size || !is_possible {
            return Err(error!(Parse, "the zip file is damaged: the entry's size is impossible"));
        }
        let read = |part: Range<u64>| {
            let mut bytes = memory::zeroed(call.check_size(part.end - part.start)?)?;
            read_at(file, start + part.start, &mut bytes).map(|()| bytes)
        };
        let part = clip(range, size);
        if is_stored && part != (0..size) {
            return Ok(Piece::range(read(part)?, Some(size)));
        }
        let size = call.check_size(size)?;
        let bytes = read(0..end - start)?;
        let bytes = if is_stored { bytes } else { inflate(&bytes, size)? };
        if crc32(&bytes) != entry.checksum {
            return Err(error!(
                Parse,
                "the zip file is damaged: the entry's CRC-32 does not match"
            ));
        }
        Ok(Piece::whole(bytes))
    }
}

impl Backend for Zip {
    fn location(&self) -> &str {
        &self.location
    }

    fn get(&self, key: &str, range: FetchRange, call: &Call) -> Result<Option<Piece>> {
        let entry = self.directory.find(&[self.base(key), key].concat());
        let piece = entry.map(|entry| self.read(entry, &range, call)).transpose();
        // This comes after the read, since a change during it explains any damage.
        self.archive.get_ref().check_unchanged()?;
        Ok(piece?.map(|piece| piece.with_version("zip")))
    }

    fn list(&self, prefix: &str, _: &Call) -> Result<Option<Vec<String>>> {
        let (base, mut keys) = (self.base(prefix), Vec::new());
        let prefix = [base, prefix].concat();
        let mut rest = self.directory.under(&prefix);
        while let Some(entry) = rest.first() {
            let name = self.directory.name(entry);
            let (member, count) = match name[prefix.len()..].find('/') {
                Some(at) => {
                    let folder = &name[..=prefix.len() + at];
                    (folder, self.directory.under(folder).len())
                }
                None => (name, 1),
            };
            memory::push(&mut keys, member[base.len()..].into())?;
            rest = &rest[count..];
        }
        Ok(Some(keys))
    }

    fn profile(&self) -> Profile {
        Profile { is_writable: false, is_snapshot: true, ..Folder::profile() }
    }
}

fn inflate(deflated: &[u8], size: usize) -> Result<Vec<u8>> {
    let mut bytes = memory::zeroed(size)?;
    match Inflater::new()?.inflate(Wrapper::Raw, deflated, &mut bytes) {
        Inflated::Done { written, .. } if written == size => Ok(bytes),
        _ => Err(error!(Parse, "the zip file is damaged: the entry cannot be inflated")),
    }
}

fn locate_directory(path: &Path, buffer: &mut [u8]) -> Result<ZipArchive<Source>> {
    let source = Source::open(path).map_err(|cause| error!(Io, "cannot open it: {cause}"))?;
    let size = source.size;
    ZipLocator::new().locate_in_reader(source, buffer, size).map_err(|(source, cause)| {
        let mut start = [0; 4];
        if !matches!(cause.kind(), ErrorKind::MissingEndOfCentralDirectory) {
            fault(cause)
        } else if source.read_exact_at(&mut start, 0).is_ok() && start == *b"PK\x03\x04" {
            error!(Parse, "the zip file has no directory: it is cut short, or still being written")
        } else if DOCUMENTS.iter().any(|name| path.ends_with(name)) {
            error!(InvalidArgument, "it is the metadata of an array or a group: open its folder")
        } else {
            error!(InvalidArgument, "it is a file, but not a zip file: give a folder or a zip file")
        }
    })
}

fn fault(cause: rawzip::Error) -> Error {
    match cause.into_kind() {
        ErrorKind::IO(cause) if cause.kind() != io::ErrorKind::UnexpectedEof => Error::io(cause),
        cause => error!(Parse, "the zip file is damaged: {cause}"),
    }
}

/// The open file, with its size and time as they were.
struct Source {
    file: File,
    size: u64,
    modified: Option<SystemTime>,
}

impl Source {
    fn open(path: &Path) -> io::Result<Self> {
        let file = File::open(path)?;
        let facts = file.metadata()?;
        Ok(Self { file, size: facts.len(), modified: facts.modified().ok() })
    }

    /// A file that was written over, as `cp` does, no longer fits the directory that was read.
    fn check_unchanged(&self) -> Result<()> {
        let facts = self.file.metadata().map_err(Error::io)?;
        if (facts.len(), facts.modified().ok()) != (self.size, self.modified) {
            return Err(error!(Io, "the zip file was changed after it was opened: open it again"));
        }
        Ok(())
    }
}

impl ReaderAt for Source {
    fn read_at(&self, out: &mut [u8], offset: u64) -> io::Result<usize> {
        let count = self.size.saturating_sub(offset).min(out.len() as u64) as usize;
        read_at(&self.file, offset, &mut out[..count]).map_err(io::Error::other)?;
        Ok(count)
    }
}

struct Entry {
    /// Its part of [`Directory::names`].
    name: Range<usize>,
    place: ZipArchiveEntryWayfinder,
    checksum: u32,
    method: CompressionMethod,
    is_encrypted: bool,
    is_link: bool,
}

impl Entry {
    fn is_stored(&self) -> bool {
        self.method == CompressionMethod::STORE
    }

    fn check_supported(&self) -> Result<()> {
        let method = self.method;
        if self.is_encrypted {
            Err(error!(Unsupported, "the zip entry is encrypted"))
        } else if self.is_link {
            Err(error!(Unsupported, "the zip entry is a symbolic link"))
        } else if !self.is_stored() && method != CompressionMethod::DEFLATE {
            Err(error!(Unsupported, "the zip entry's method is {method}, not stored or deflated"))
        } else {
            Ok(())
        }
    }
}

/// The archive's files, sorted by name, with each name once.
struct Directory {
    names: String,
    entries: Vec<Entry>,
}

impl Directory {
    fn read(archive: &ZipArchive<Source>, buffer: &mut [u8]) -> Result<Self> {
        let (mut names, mut entries) = (String::new(), Vec::new());
        let mut records = archive.entries(buffer);
        while let Some(record) = records.next_entry().map_err(fault)? {
            let Some(key) = key_of(&record) else { continue };
            let name = names.len()..names.len() + key.len();
            names.try_reserve(key.len()).map_err(|_| memory::exhausted::<u8>(name.end))?;
            names.push_str(&key);
            let entry = Entry {
                name,
                place: record.wayfinder(),
                checksum: record.crc32(),
                method: record.compression_method(),
                is_encrypted: record.flags().is_encrypted(),
                is_link: record.mode().is_symlink(),
            };
            memory::push(&mut entries, entry)?;
        }
        // Of the entries with one name, the last comes first and is kept.
        let name = |entry: &Entry| &names[entry.name.clone()];
        entries.sort_unstable_by(|a, b| name(a).cmp(name(b)).then(b.name.start.cmp(&a.name.start)));
        entries.dedup_by(|a, b| name(a) == name(b));
        Ok(Self { names, entries })
    }

    fn name(&self, entry: &Entry) -> &str {
        &self.names[entry.name.clone()]
    }

    fn starting_at(&self, name: &str) -> &[Entry] {
        &self.entries[self.entries.partition_point(|entry| self.name(entry) < name)..]
    }

    fn find(&self, name: &str) -> Option<&Entry> {
        self.starting_at(name).first().filter(|entry| self.name(entry) == name)
    }

    fn under(&self, prefix: &str) -> &[Entry] {
        let rest = self.starting_at(prefix);
        &rest[..rest.partition_point(|entry| self.name(entry).starts_with(prefix))]
    }

    /// The folder of an array or a group that holds every entry, as after `zip -r x.zip x.zarr`.
    fn only_folder(&self) -> Option<&str> {
        let (first, last) = (self.name(self.entries.first()?), self.name(self.entries.last()?));
        let shared = first.bytes().zip(last.bytes()).take_while(|(a, b)| a == b).count();
        let folder =
            &first[..=first.as_bytes()[..shared].iter().rposition(|&byte| byte == b'/')?];
        DOCUMENTS.iter().any(|name| self.find(&[folder, name].concat()).is_some()).then_some(folder)
    }
}

/// An entry's name as a key, unless it is a folder, leaves the archive, or is what macOS adds.
fn key_of(record: &ZipFileHeaderRecord<'_>) -> Option<String> {
    let path = record.file_path();
    let bytes = path.as_bytes();
    // Info-ZIP's field holds a version, the checksum of the name that it stands for, and UTF-8.
    let unicode =
        record.extra_fields().find(|field| field.0 == ExtraFieldId::INFO_ZIP_UNICODE_PATH);
    let unicode =
        unicode.and_then(|field| field.1.get(1..)?.strip_prefix(&crc32(bytes).to_le_bytes()));
    // Most zippers write UTF-8 without setting its flag.
    let name = str::from_utf8(unicode.unwrap_or(bytes)).map(Cow::from).unwrap_or_else(|_| {
        let upper = |byte: u8| CODE_PAGE.chars().nth(usize::from(byte.checked_sub(128)?));
        bytes.iter().map(|&byte| upper(byte).unwrap_or(byte.into())).collect()
    });
    // Some zippers on Windows write backslashes.
    let name = name.replace('\\', "/");
    let key = key::normalize_key(&name).ok().filter(|_| !name.ends_with('/'))?;
    let is_clutter = key.starts_with("__MACOSX/") || key.rsplit('/').next() == Some(".DS_Store");
    (!is_clutter).then_some(key)
}
