//! Whole reads and writes of an array in memory, whose objects are then damaged.

use std::ptr::{null, null_mut};

use super::abi::*;
use super::array::{Array, Store, number};
use super::calls::*;
use super::{Input, layouts, transforms};
use crate::oracle::random::Dice;
use crate::oracle::view::Region;
use crate::oracle::{Fault, positions, ravel, volume};

const STEP_DECODE: i32 = 3;
const PART_CHUNK: i32 = 1;
const SEGMENT_OLD: i64 = -1;
const SEGMENT_INDEX: i64 = -2;

pub fn use_an_array(dice: &mut Input) {
    let array = Array::random(dice);
    let json = array.metadata();
    let layout =
        create!(zarrplan_layout_free, zarrplan_layout_from_json(json.as_ptr(), json.len()));
    let (layout, mut store) = (layout.unwrap(), Store::new());
    let mut values = vec![u64::from(array.fill); volume(&array.shape) as usize];

    for _ in 0..=dice.below(3) {
        write(dice, layout.raw, &array, &mut store, &mut values);
        let stored = |cell: Vec<i64>| array.stored(&store, &cell).unwrap_or(array.fill.into());
        assert_eq!(positions(&array.shape).map(stored).collect::<Vec<_>>(), values, "{json}");
    }
    layouts::inspect(dice, layout.raw, &array, &store);
    scatter_and_gather(dice, layout.raw, &array);

    let request = Request::random(dice, layout.raw, &array);
    let (options, targets) = (options(dice, layout.raw), request.targets());
    let read = create!(
        zarrplan_read_free,
        zarrplan_read_create(layout.raw, &options, targets.len(), at(&targets))
    );
    let (read, Request { cells, .. }) = (read.unwrap(), request);
    drop(layout);
    let mut buffer = vec![0xa5; ask!(zarrplan_read_request_size(read.raw))];
    run_steps(dice, read.raw, &array, &store, &[], &mut buffer).unwrap();
    for (offset, cell) in cells {
        assert_eq!(item(&buffer, offset, &array), values[cell], "cell {cell} of {json}");
    }

    store.values_mut().for_each(|object| damage(dice, object));
    let outcome = run_steps(dice, read.raw, &array, &store, &[], &mut buffer);
    assert!(matches!(outcome, Ok(()) | Err(Fault::Parse)), "{outcome:?}");
}

/// Writes to decoded chunks that hold zeros, and reads from them.
fn scatter_and_gather(dice: &mut Input, layout: Raw, array: &Array) {
    let edges = &array.levels[array.shard_levels()].shape;
    let count =
        array.shape.iter().zip(edges).map(|(n, edge)| (n + edge - 1) / edge).product::<i64>();
    let (count, size) = (count as usize, volume(edges) as usize * array.item_size);
    let (mut owners, mut emptied) = (vec![vec![0; size]; count], vec![0; count]);
    let chunks =
        Vec::from_iter(owners.iter_mut().map(|c| ChunkBuffer { bytes: c.as_mut_ptr(), size }));
    let [written, read] = [(); 2].map(|()| Request::random(dice, layout, array));
    let mut buffer = vec![0; written.cells.len() * array.item_size];
    fastrand::Rng::with_seed(dice.roll(255)).fill(&mut buffer);
    let mut values = vec![0; volume(&array.shape) as usize];
    written.cells.iter().for_each(|&(offset, cell)| values[cell] = item(&buffer, offset, array));
    let (targets, chunks, size) = (written.targets(), at(&chunks), buffer.len());
    let (request, emptied) = (at(&buffer), emptied.as_mut_ptr());
    get!(zarrplan_layout_scatter(
        layout,
        null(),
        targets.len(),
        at(&targets),
        count,
        chunks,
        request,
        size,
        emptied
    ))
    .unwrap();

    let (targets, mut buffer) = (read.targets(), vec![0xa5; read.cells.len() * array.item_size]);
    let (request, size) = (buffer.as_mut_ptr(), buffer.len());
    call!(zarrplan_layout_gather(
        layout,
        null(),
        targets.len(),
        at(&targets),
        count,
        chunks,
        request,
        size
    ))
    .unwrap();
    assert!(read.cells.iter().all(|&(offset, cell)| item(&buffer, offset, array) == values[cell]));
}

fn damage(dice: &mut Input, object: &mut Vec<u8>) {
    let place = dice.below(object.len());
    match dice.below(4) {
        1 => object[place] = dice.roll(255) as u8,
        2 => object.truncate(place),
        3 => object.push(0),
        _ => {}
    }
}

fn item(buffer: &[u8], offset: usize, array: &Array) -> u64 {
    number(&buffer[offset..][..array.item_size], cfg!(target_endian = "big"))
}

fn options(dice: &mut Input, layout: Raw) -> Options {
    let usual = get!(zarrplan_layout_options(layout)).unwrap();
    let max_gap = dice.pick(&[usual.max_gap, 0, 9]);
    Options { max_gap, max_fetch: dice.pick(&[usual.max_fetch, 1, 60]), ..usual }
}

/// Targets that lie one after another in a buffer, each with its axes in any order and direction.
#[derive(Default)]
struct Request {
    placed: Vec<(Handle, i64, Vec<i64>)>,
    /// The offset of each item in the buffer, and the number of its cell in the array.
    cells: Vec<(usize, usize)>,
}

impl Request {
    fn random(dice: &mut Input, layout: Raw, array: &Array) -> Self {
        let (mut request, whole) = (Self::default(), Region::at_zero(&array.shape));
        for _ in 0..=dice.below(3) {
            let identity = transform!(zarrplan_layout_transform(layout)).unwrap();
            let part =
                if dice.one_in(5) { None } else { transforms::part_of(dice, &identity, &whole) };
            let (transform, view) = part.unwrap_or_else(|| {
                let view = transforms::read(&identity);
                (identity, view)
            });
            let (shape, mut span) = (&view.domain.shape, array.item_size as i64);
            let (mut first, mut strides) =
                (request.cells.len() as i64 * span, vec![0; shape.len()]);
            for axis in dice.permutation(shape.len()).into_iter().rev() {
                let backwards = !view.cells.is_empty() && dice.one_in(4);
                strides[axis] = if backwards { -span } else { span };
                first += i64::from(backwards) * (shape[axis] - 1) * span;
                span *= shape[axis].max(1);
            }
            request.cells.extend(positions(shape).zip(&view.cells).map(|(position, cell)| {
                let offset: i64 = position.iter().zip(&strides).map(|(i, stride)| i * stride).sum();
                ((first + offset) as usize, ravel(&array.shape, cell))
            }));
            request.placed.push((transform, first, strides));
        }
        request
    }

    fn targets(&self) -> Vec<Target> {
        let placed = self.placed.iter();
        placed
            .map(|(t, first, s)| Target { transform: t.raw, offset: *first, strides: at(s) })
            .collect()
    }
}

/// As much of a range as the bytes have. A negative offset counts from their end.
fn range(bytes: &[u8], offset: i64, size: i64) -> &[u8] {
    let length = bytes.len() as i64;
    let start = if offset < 0 { length + offset } else { offset }.clamp(0, length);
    &bytes[start as usize..][..if size < 0 { length } else { size.min(length - start) } as usize]
}

fn run_steps(
    dice: &mut Input,
    read: Raw,
    array: &Array,
    store: &Store,
    held: &[u8],
    buffer: &mut [u8],
) -> Result<(), Fault> {
    for number in dice.permutation(ask!(zarrplan_read_step_count(read)) as usize) {
        let (number, mut next) = (number as i64, null_mut());
        let step = get!(zarrplan_read_step(read, number)).unwrap();
        let bytes = if step.kind == STEP_DECODE {
            Some(array.recode(step.level, &held[step.offset as usize..][..step.size as usize]))
        } else if let Some(object) = store.get(&text!(zarrplan_read_key(read, number))) {
            if dice.one_in(2) {
                call!(zarrplan_read_check_size(read, number, object.len() as i64))?;
            }
            Some(range(object, step.offset, step.size).to_vec())
        } else {
            None
        };
        let size = bytes.as_ref().map_or(-1, |bytes| bytes.len() as i64);
        let (bytes, request) = (bytes.unwrap_or_default(), buffer.as_mut_ptr());
        let mut source = at(&bytes);
        if step.direct_offset >= 0 && size == step.result_size && dice.one_in(2) {
            source = request.wrapping_add(step.direct_offset as usize);
            assert!(step.direct_offset + size <= buffer.len() as i64);
            // SAFETY: that lies in the buffer.
            unsafe { source.cast_mut().copy_from(bytes.as_ptr(), bytes.len()) }
        }
        call!(zarrplan_read_advance(read, number, source, size, request, buffer.len(), &mut next))?;
        if !next.is_null() {
            run_steps(dice, own!(zarrplan_read_free, next).raw, array, store, &bytes, buffer)?;
        }
    }
    Ok(())
}

/// Writes to the store, and likewise to `values`.
fn write(dice: &mut Input, layout: Raw, array: &Array, store: &mut Store, values: &mut [u64]) {
    let request = Request::random(dice, layout, array);
    let options = Options { flags: dice.one_in(3).into(), ..options(dice, layout) };
    let targets = request.targets();
    let write = create!(
        zarrplan_write_free,
        zarrplan_write_create(layout, &options, targets.len(), at(&targets))
    );
    let write = write.unwrap();
    let mut buffer = vec![0; ask!(zarrplan_write_request_size(write.raw))];
    if !dice.one_in(4) {
        fastrand::Rng::with_seed(dice.roll(255)).fill(&mut buffer);
    }
    request.cells.iter().for_each(|&(offset, cell)| values[cell] = item(&buffer, offset, array));
    drop(request);

    for number in 0..ask!(zarrplan_write_part_count(write.raw)) {
        let key = text!(zarrplan_write_key(write.raw, number));
        let old = store.remove(&key);
        store.extend(
            rewrite(write.raw, number, array, old.as_deref(), &buffer).map(|new| (key, new)),
        );
    }
}

/// A part's new bytes, from the old object or the decoded old shard that holds it.
fn rewrite(
    write: Raw,
    number: i64,
    array: &Array,
    holder: Option<&[u8]>,
    request: &[u8],
) -> Option<Vec<u8>> {
    let part = get!(zarrplan_write_part(write, number)).unwrap();
    let old = holder.filter(|_| part.needs_old == 1);
    let old = old.map(|holder| array.recode(part.level, range(holder, part.offset, part.size)));
    if part.kind == PART_CHUNK {
        let has_old = old.is_some().into();
        let mut chunk = old.unwrap_or_else(|| vec![0xa5; part.chunk_size as usize]);
        let (bytes, size) = (chunk.as_mut_ptr(), chunk.len());
        let is_fill = get!(zarrplan_write_chunk(
            write,
            number,
            has_old,
            bytes,
            size,
            at(request),
            request.len()
        ));
        return (is_fill.unwrap() == 0).then(|| array.recode(part.level, &chunk));
    }

    let (index, index_size, size) = old.as_ref().map_or((null(), 0, -1), |old| {
        let index = range(old, part.index_offset, part.index_size);
        (at(index), index.len(), old.len() as i64)
    });
    let inner =
        create!(zarrplan_write_free, zarrplan_write_open(write, number, index, index_size, size));
    let inner = inner.unwrap();
    let parts = 0..ask!(zarrplan_write_part_count(inner.raw));
    let bodies: Vec<_> =
        parts.map(|n| rewrite(inner.raw, n, array, old.as_deref(), request)).collect();
    let sizes: Vec<i64> =
        bodies.iter().map(|b| b.as_ref().map_or(-1, |b| b.len() as i64)).collect();
    let mut index = vec![0; part.index_size as usize];
    let mut segments = vec![Segment::default(); index.len() / 16 + 2];
    let count = get!(zarrplan_write_assemble(
        inner.raw,
        sizes.len(),
        at(&sizes),
        index.as_mut_ptr(),
        index.len(),
        segments.as_mut_ptr(),
        segments.len()
    ));
    let bytes = |segment: &Segment| match segment.source {
        SEGMENT_OLD => range(old.as_ref().unwrap(), segment.offset, segment.size),
        SEGMENT_INDEX => &index,
        part => bodies[part as usize].as_ref().unwrap(),
    };
    let shard = segments[..count.unwrap()].iter().map(bytes).collect::<Vec<_>>().concat();
    (!shard.is_empty()).then(|| array.recode(part.level, &shard))
}
