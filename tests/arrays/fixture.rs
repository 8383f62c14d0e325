//! Arrays of random formats, a model to compare them with, and a store that can be watched.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::{Arc, Mutex};

use fastrand::Rng;
use zarrplan::ndarray::{ArrayD, Dimension};
use zarrplan::store::{Backend, Piece, Profile, Settings};
use zarrplan::transfer::FetchRange;
use zarrplan::{Array, Call, Result, Store};

pub const BYTES: &str = r#"{"name": "bytes", "configuration": {"endian": "little"}}"#;
pub const ZSTD: &str = r#"{"name": "zstd", "configuration": {"level": 1}}"#;

/// Fewer random cases are run under an emulator.
pub fn cases(count: u64) -> impl Iterator<Item = Rng> {
    (0..if cfg!(cross) { count.div_ceil(8) } else { count }).map(Rng::with_seed)
}

pub fn with(store: &Store, change: impl FnOnce(&mut Settings)) -> Store {
    let mut settings = *store.settings();
    change(&mut settings);
    store.with_settings(settings)
}

/// A store in a folder, which does not wait for the disk.
pub fn folder(path: &Path) -> Store {
    with(&Store::open(path).unwrap(), |settings| settings.sync = false)
}

/// The names of all files and folders below a folder, hidden ones too.
pub fn names_in(folder: &Path) -> Vec<String> {
    let mut names = Vec::new();
    for entry in folder.read_dir().unwrap().map(|entry| entry.unwrap()) {
        names.push(entry.file_name().into_string().unwrap());
        names.extend(entry.path().is_dir().then(|| names_in(&entry.path())).into_iter().flatten());
    }
    names
}

pub fn has_temporary_files(folder: &Path) -> bool {
    names_in(folder).iter().any(|name| name.starts_with(".zarrplan"))
}

pub fn sharding(inner: &[i64], codecs: &str, location: &str) -> String {
    format!(
        r#"{{"name": "sharding_indexed", "configuration": {{"chunk_shape": {inner:?}, "codecs": [{codecs}],
        "index_codecs": [{BYTES}, {{"name": "crc32c"}}], "index_location": "{location}"}}}}"#
    )
}

pub fn blosc(compressor: &str, shuffle: &str, block_size: usize) -> String {
    format!(
        r#"{{"name": "blosc", "configuration": {{"cname": "{compressor}", "clevel": 1,
        "shuffle": "{shuffle}", "typesize": 4, "blocksize": {block_size}}}}}"#
    )
}

/// Stores a v3 document as it is, and opens the array. `items` is its data type and its fill value.
pub fn put_array(
    store: &Store,
    path: &str,
    items: (&str, &str),
    shapes: [&[i64]; 2],
    codecs: &str,
) -> Array {
    let ((data_type, fill), [shape, chunks]) = (items, shapes);
    let document = format!(
        r#"{{"zarr_format": 3, "node_type": "array", "shape": {shape:?}, "data_type": "{data_type}",
        "chunk_grid": {{"name": "regular", "configuration": {{"chunk_shape": {chunks:?}}}}},
        "chunk_key_encoding": {{"name": "default"}}, "fill_value": {fill}, "codecs": [{codecs}]}}"#
    );
    store.put(&format!("{path}/zarr.json"), document).unwrap();
    Array::open_in(store, path).unwrap()
}

pub const FILL: i32 = -1;

pub fn put_integers(
    store: &Store,
    path: &str,
    shape: &[i64],
    chunks: &[i64],
    codecs: &str,
) -> Array {
    put_array(store, path, ("int32", "-1"), [shape, chunks], codecs)
}

/// The shape of an object and its codecs: plain, in shards, in nested shards, or in compressed shards.
pub fn any_format(rng: &mut Rng, rank: usize, serializer: &str) -> (Vec<i64>, String) {
    let mut chunks: Vec<i64> = (0..rank).map(|_| rng.choice([1, 2, 3, 5, 16]).unwrap()).collect();
    let compressors = [ZSTD.into(), blosc("lz4", "shuffle", 128), r#"{"name": "crc32c"}"#.into()];
    let mut codecs = match rng.usize(..4) {
        3 => serializer.into(),
        which => format!("{serializer}, {}", compressors[which]),
    };
    if rng.bool() {
        let order: Vec<_> = (0..rank).rev().collect();
        codecs = format!(
            r#"{{"name": "transpose", "configuration": {{"order": {order:?}}}}}, {codecs}"#
        );
    }
    for _ in 0..rng.choice([0, 0, 1, 1, 1, 2]).unwrap() {
        codecs = sharding(&chunks, &codecs, rng.choice(["start", "end"]).unwrap());
        if rng.usize(..6) == 0 {
            codecs = format!("{codecs}, {ZSTD}");
        }
        chunks.iter_mut().for_each(|edge| *edge *= rng.i64(1..=3));
    }
    (chunks, codecs)
}

/// An empty array of `int32`, and its model.
pub fn any_array(rng: &mut Rng, store: &Store, path: &str, shape: &[i64]) -> (Array, ArrayD<i32>) {
    let serializer = BYTES.replace("little", rng.choice(["little", "big"]).unwrap());
    let (chunks, codecs) = any_format(rng, shape.len(), &serializer);
    (put_integers(store, path, shape, &chunks, &codecs), ArrayD::from_elem(sizes(shape), FILL))
}

pub fn sizes(shape: &[i64]) -> Vec<usize> {
    shape.iter().map(|&extent| extent as usize).collect()
}

pub fn counting(shape: &[i64]) -> ArrayD<i32> {
    let mut next = 0..;
    ArrayD::from_shape_simple_fn(sizes(shape), || next.next().unwrap())
}

/// A view with slices, indices and at most one index list, which may name a cell twice.
pub fn any_view(rng: &mut Rng, array: &Array) -> Array {
    let listed = rng.usize(..2 * array.shape().len().max(1));
    let mut selector = |(axis, &extent): (usize, &i64)| match rng.usize(..5) {
        _ if axis == listed => {
            format!("{:?}", (0..rng.usize(1..9)).map(|_| rng.i64(0..extent)).collect::<Vec<_>>())
        }
        0 => rng.i64(0..extent).to_string(),
        1 => format!("::{}", rng.choice([-1, 2, -3]).unwrap()),
        2 => format!("{}:", rng.i64(0..extent)),
        _ => ":".into(),
    };
    let selectors: Vec<_> = array.shape().iter().enumerate().map(&mut selector).collect();
    array.select_text(&selectors.join(", ")).unwrap()
}

/// The stored array's cell for each of a view's, in C order.
pub fn cells_of(view: &Array) -> Vec<Vec<usize>> {
    let positions = zarrplan::ndarray::indices(sizes(view.shape())).into_iter();
    let cell = |position: &[usize]| {
        sizes(
            &view
                .transform()
                .apply(&position.iter().map(|&p| p as i64).collect::<Vec<_>>())
                .unwrap(),
        )
    };
    positions.map(|position| cell(position.slice())).collect()
}

pub fn gathered<T: Clone>(model: &ArrayD<T>, view: &Array) -> ArrayD<T> {
    let cells = cells_of(view).iter().map(|cell| model[&cell[..]].clone()).collect();
    ArrayD::from_shape_vec(sizes(view.shape()), cells).unwrap()
}

pub fn scatter<T: Clone>(model: &mut ArrayD<T>, view: &Array, values: &ArrayD<T>) {
    cells_of(view).iter().zip(values).for_each(|(cell, value)| model[&cell[..]] = value.clone());
}

/// What a [`Spy`] was asked: the verb, the key, and the bytes that moved.
pub type Request = (&'static str, String, usize);

type Hook = Arc<dyn Fn(&'static str, &str, &Call) -> Result<()> + Send + Sync>;

/// A store of the user's own, which lists its requests and runs a hook before each.
#[derive(Clone)]
pub struct Spy {
    state: Arc<Mutex<SpyState>>,
    pub profile: Profile,
}

#[derive(Default)]
struct SpyState {
    objects: BTreeMap<String, (Vec<u8>, usize)>,
    put_count: usize,
    requests: Vec<Request>,
    hook: Option<Hook>,
}

impl Spy {
    pub fn new(has_versions: bool) -> Self {
        let mut profile = Profile::default();
        (profile.is_writable, profile.has_versions, profile.max_gap) = (true, has_versions, 64);
        Self { state: Arc::default(), profile }
    }

    /// A new handle, which shares no locks and no cache with another.
    pub fn store(&self) -> Store {
        Store::new(self.clone())
    }

    pub fn before_each(
        &self,
        hook: impl Fn(&'static str, &str, &Call) -> Result<()> + Send + Sync + 'static,
    ) {
        self.state.lock().unwrap().hook = Some(Arc::new(hook));
    }

    /// The requests since the last call of this.
    pub fn requests(&self) -> Vec<Request> {
        std::mem::take(&mut self.state.lock().unwrap().requests)
    }

    /// The keys of the chunks and shards that were asked for with a verb since the last call.
    pub fn objects_asked(&self, verb: &str) -> Vec<String> {
        let is_asked = |(asked, key, _): &Request| *asked == verb && key.contains("c/");
        let mut keys: Vec<_> =
            self.requests().into_iter().filter(is_asked).map(|request| request.1).collect();
        keys.sort();
        keys
    }

    fn ask<T>(
        &self,
        verb: &'static str,
        key: &str,
        call: &Call,
        answer: impl FnOnce(&mut SpyState) -> (T, usize),
    ) -> Result<T> {
        let hook = self.state.lock().unwrap().hook.clone();
        hook.map_or(Ok(()), |hook| hook(verb, key, call))?;
        let mut state = self.state.lock().unwrap();
        let (answer, size) = answer(&mut state);
        state.requests.push((verb, key.into(), size));
        Ok(answer)
    }
}

impl Backend for Spy {
    fn location(&self) -> &str {
        "the spy"
    }

    fn get(&self, key: &str, range: FetchRange, call: &Call) -> Result<Option<Piece>> {
        self.ask("get", key, call, |state| {
            let Some((bytes, version)) = state.objects.get(key) else { return (None, 0) };
            let size = bytes.len() as u64;
            let (start, end) = match range {
                FetchRange::Whole => (0, size),
                FetchRange::Range(range) => (range.start.min(size), range.end.min(size)),
                FetchRange::Suffix(last) => (size.saturating_sub(last), size),
            };
            let piece = Piece::range(bytes[start as usize..end as usize].to_vec(), Some(size));
            let version =
                if self.profile.has_versions { version.to_string() } else { String::new() };
            (Some(piece.with_version(version)), (end - start) as usize)
        })
    }

    fn put(&self, key: &str, bytes: Vec<u8>, call: &Call) -> Result<()> {
        self.ask("put", key, call, |state| {
            state.put_count += 1;
            let size = bytes.len();
            state.objects.insert(key.into(), (bytes, state.put_count));
            ((), size)
        })
    }

    fn delete(&self, key: &str, call: &Call) -> Result<()> {
        self.ask("delete", key, call, |state| (drop(state.objects.remove(key)), 0))
    }

    fn list(&self, prefix: &str, call: &Call) -> Result<Option<Vec<String>>> {
        self.ask("list", prefix, call, |state| (Some(state.objects.keys().cloned().collect()), 0))
    }

    fn profile(&self) -> Profile {
        self.profile
    }
}

/// A folder, memory or a store of the user's own, with any settings.
pub fn any_store(rng: &mut Rng, path: &Path) -> Store {
    let store = match rng.usize(..4) {
        0 => Store::memory(),
        1 => Spy::new(rng.bool()).store(),
        _ => folder(path),
    };
    with(&store, |settings| {
        settings.threads = rng.choice([1, 3]).unwrap();
        settings.cache_size = rng.choice([0, 3000, 1 << 20]).unwrap();
        settings.unchanging = rng.bool();
        settings.max_gap = rng.choice([None, Some(0)]).unwrap();
    })
}
