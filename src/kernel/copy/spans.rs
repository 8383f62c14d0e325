//! Copying spans of uneven lengths that both sides hold contiguously.

use super::movers::{Mover, with_any_mover};
use super::prefetch::prefetch_start;
use super::shape::{Bytes, Cursor, Prefetch, Shift, Stepping};
use super::stream;
use crate::kernel::arch::vectorized;

const SPANS_AHEAD: usize = 24;
/// A longer span needs more than its first cache line prefetched.
const LONG: usize = 128;

/// Bytes that are contiguous on both sides, at least one.
#[derive(Clone, Copy, Debug, Default)]
pub struct ByteSpan {
    pub start: Shift,
    pub length: usize,
}

/// Copies each span of each line. Where targets overlap, the later span wins.
///
/// # Safety
/// From `at`, every span of every line is readable in the source and writable in the target, and no
/// source overlaps a target.
#[inline(always)]
pub unsafe fn copy_spans(
    at: Cursor,
    lines: Stepping,
    spans: &[ByteSpan],
    bytes: Bytes,
    ahead: Prefetch,
) {
    // `suits` asks this too, but other copies should not pay for the sum.
    if ahead == Prefetch::Memory {
        let total: usize = spans.iter().map(|span| span.length).sum();
        if stream::suits(total / spans.len().max(1), bytes, ahead)
            && total * lines.count() >= stream::LEAST_BYTES
        {
            // SAFETY: the spans are valid, and `suits` found their bytes to be plain.
            return unsafe { stream_spans(at, lines, spans) };
        }
    }
    // SAFETY: the spans are valid, and the mover takes any width.
    with_any_mover!(bytes, |mover| unsafe { copy(at, lines, spans, mover) });
}

/// # Safety
/// The spans of the lines are valid from `at`, and their bytes are plain.
#[inline(never)]
unsafe fn stream_spans(at: Cursor, lines: Stepping, spans: &[ByteSpan]) {
    let spans = |at| spans.iter().map(move |span: &ByteSpan| (at + span.start, span.length));
    // SAFETY: each place is a valid span of plain bytes.
    unsafe { stream::copy_all((0..lines.count()).map(|line| at + lines.get(line)).flat_map(spans)) }
}

/// # Safety
/// The spans of the lines are valid from `at`, and the mover takes any width.
#[inline(never)]
unsafe fn copy(at: Cursor, lines: Stepping, spans: &[ByteSpan], mover: impl Mover) {
    vectorized(
        #[inline(always)]
        || {
            // The span to prefetch is so many lines on, and so many spans further.
            let (lines_ahead, ahead) = (SPANS_AHEAD / spans.len(), SPANS_AHEAD % spans.len());
            let line_at = |line: usize| at + lines.get(line.min(lines.count() - 1));
            for line in 0..lines.count().min(lines_ahead + 1) {
                let first = &spans[..if line < lines_ahead { spans.len() } else { ahead }];
                first.iter().for_each(|span| (line_at(line) + span.start).prefetch());
            }
            for line in 0..lines.count() {
                let here = at + lines.get(line);
                let (later, next) = (line_at(line + lines_ahead), line_at(line + lines_ahead + 1));
                for (i, span) in spans.iter().enumerate() {
                    match spans.get(i + ahead) {
                        Some(span) => (later + span.start).prefetch(),
                        None => (next + spans[i + ahead - spans.len()].start).prefetch(),
                    }
                    if let Some(next) = spans.get(i + 1).filter(|next| next.length > LONG) {
                        prefetch_start(here + next.start, next.length, true);
                    }
                    // SAFETY: this is a span of one of the lines, and the mover takes any width.
                    unsafe { mover.copy(here + span.start, span.length) };
                }
            }
        },
    );
}
