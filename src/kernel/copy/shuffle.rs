//! Copying small items that lie close together, many with each vector shuffle.
//!
//! A *group* is a few items that recur at even steps: the channels of a pixel, or just one item.
//! As many groups as fit a vector on both sides are moved at once, whatever their order, gaps or
//! byte swapping. The last vector of a line is moved back to end with it, and copies some again.
//!
//! For example, RGB becomes BGR ten pixels at a time, by the byte order 2, 1, 0, 5, 4, 3, and so on.

use super::shape::{Bytes, Cursor, Even, Item, LineStarts, Planes, Shift, Stepping};
use crate::kernel::arch::{InstructionSet, Shuffle, Shuffler, with_instruction_set};

/// Fewer items do not repay working out the shuffle.
const LEAST_ITEMS: usize = 256;
/// A shuffle costs about as much as moving this many items.
const LEAST_PER_VECTOR: usize = 4;
const PREFETCH_DISTANCE: i64 = 2048;

/// Four loops, from the outermost in.
pub struct Groups<'a> {
    pub planes: Even,
    pub lines: Stepping<'a>,
    pub groups: Even,
    pub members: Stepping<'a>,
    pub item: Item,
}

/// Whether these planes are worth a try, in groups that are `step` apart.
#[inline(always)]
pub fn may_suit(all: &Planes, step: Shift) -> bool {
    let counts = [all.planes.count, all.lines.count(), all.items.count()];
    step.longer() <= 64
        && all.item.bytes != Bytes::Opaque
        && counts.into_iter().fold(1, usize::saturating_mul) >= LEAST_ITEMS
}

/// Copies the groups if the processor can shuffle them, and says whether it did.
///
/// # Safety
/// The groups are valid from `at`, and [`may_suit`] holds for them. Their items have at most 16 bytes,
/// and a period of their width.
pub unsafe fn try_copy(at: Cursor, all: &Groups) -> bool {
    // SAFETY: the groups are valid and suit, and `set` proves that the processor has its instructions.
    with_instruction_set!(|set| unsafe { copy(set, at, all) }.is_some())
}

/// # Safety
/// The groups meet the conditions of [`try_copy`].
#[inline(always)]
unsafe fn copy<S: InstructionSet>(set: S, at: Cursor, all: &Groups) -> Option<()> {
    let window = Window::new(all, Shift { source: S::SHUFFLE_SOURCE, target: S::SHUFFLE_TARGET })?;
    let Groups { planes, lines, groups, .. } = *all;
    let (count, members) = (groups.count as i64, all.members.count() as i64);
    let (step, last) = (groups.step * window.groups, groups.step * (count - window.groups));
    let (before_last, written) = ((count - 1) / window.groups, members * all.item.width as i64);
    let (spread, has_gaps) = (groups.step.source.abs(), groups.step.target.abs() > written);
    // A line's last vector moves some items again, which do not count.
    S::may_shuffle(count * members / (before_last + 1), (spread + written - 1) / written, has_gaps)
        .then_some(())?;
    let shuffle = window.shuffle(all);
    let shuffler = set.shuffler(&shuffle)?;
    let line_bytes = (count * groups.step.longer()).max(64);
    let window_end = Shift { source: S::SHUFFLE_SOURCE - 1, target: S::SHUFFLE_TARGET - 1 };
    let lines = LineStarts { at: at + window.lowest, planes, lines };
    // A long line is prefetched along itself.
    let along =
        (line_bytes > PREFETCH_DISTANCE).then(|| step * (PREFETCH_DISTANCE / step.longer().max(1)));
    let ahead = along.is_none().then_some((PREFETCH_DISTANCE / line_bytes) as usize + 1);
    lines.for_first(ahead.unwrap_or(0), |at| {
        [at, at + last, at + last + window_end].into_iter().for_each(Cursor::prefetch);
    });
    let along = along.unwrap_or(Shift::NONE);
    lines.for_each(
        ahead,
        #[inline(always)]
        |mut at, later| {
            let mut later = later.unwrap_or(at + along);
            let (last, later_last) = (at + last, later + last);
            for _ in 0..before_last {
                later.prefetch();
                // SAFETY: the window's bytes are those of whole groups of the line.
                unsafe { shuffler.apply(at.source, at.target) };
                (at, later) = (at + step, later + step);
            }
            later_last.prefetch();
            (later_last + window_end).prefetch();
            // SAFETY: the last window ends with the line's last group.
            unsafe { shuffler.apply(last.source, last.target) };
        },
    );
    Some(())
}

/// The groups that one shuffle moves.
struct Window {
    groups: i64,
    /// The offset of the window's lowest byte from its first group.
    lowest: Shift,
}

impl Window {
    /// The most groups that span no more than `room`, if that is worth a shuffle.
    #[inline(always)]
    fn new(all: &Groups, room: Shift) -> Option<Self> {
        let fit = |side: fn(Shift) -> i64| {
            let members = (0..all.members.count()).map(|i| side(all.members.get(i)));
            let (low, high) = (members.clone().min()?, members.max()?);
            let spare = side(room) - (high - low) - all.item.width as i64;
            let step = side(all.groups.step);
            (spare >= 0).then(|| (low, spare.checked_div(step.abs()).unwrap_or(64) + 1))
        };
        let (source, target) = (fit(|shift| shift.source)?, fit(|shift| shift.target)?);
        let groups = source.1.min(target.1).min(all.groups.count as i64);
        let reach = all.groups.step * (groups - 1);
        let lowest = Shift {
            source: source.0 + reach.source.min(0),
            target: target.0 + reach.target.min(0),
        };
        (groups as usize * all.members.count() >= LEAST_PER_VECTOR)
            .then_some(Self { groups, lowest })
    }

    fn shuffle(&self, all: &Groups) -> Shuffle {
        let items = self.groups as usize * all.members.count();
        let mut shuffle = Shuffle { order: [0; 64], read: 0, written: 0, items };
        let (width, swap) = match all.item {
            Item { width, bytes: Bytes::Swapped(size), .. } => (width, size),
            Item { width, .. } => (width, 1),
        };
        let bytes = (1u64 << width) - 1;
        for member in 0..all.members.count() {
            let first = all.members.get(member) - self.lowest;
            let places = (0..self.groups).map(|group| first + all.groups.step * group);
            for place in places.clone() {
                shuffle.read |= u128::from(bytes) << place.source;
                shuffle.written |= bytes << place.target;
            }
            for byte in 0..width {
                let from = if swap == 1 { byte } else { byte + swap - 1 - 2 * (byte % swap) };
                for place in places.clone() {
                    shuffle.order[place.target as usize + byte] = place.source as u8 + from as u8;
                }
            }
        }
        shuffle
    }
}
