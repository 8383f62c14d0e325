//! Copying stretches of uneven lengths that both sides hold contiguously.

use super::lookahead::prefetch_head;
use super::movers::{Mover, with_any_mover};
use super::shape::{Ahead, Bytes, Cursor, Even, Shift, Steps};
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
/// As for [`copy_planes`](super::copy_planes), with the spans as items.
#[inline(always)]
pub unsafe fn copy_spans(at: Cursor, lines: Steps, spans: &[ByteSpan], bytes: Bytes, ahead: Ahead) {
    // `suits` asks this too, but other copies should not pay for the sum.
    if ahead == Ahead::Memory {
        let total: usize = spans.iter().map(|span| span.length).sum();
        if stream::suits(total / spans.len().max(1), bytes, ahead)
            && total * lines.count() >= stream::LEAST_BYTES
        {
            // SAFETY: by the caller.
            return unsafe { stream_spans(at, lines, spans) };
        }
    }
    if let ([only], Steps::Even(Even { count: 1, .. }), Bytes::Plain) = (spans, lines, bytes) {
        let at = at + only.start;
        // SAFETY: by the caller.
        return unsafe { at.source.copy_to_nonoverlapping(at.target, only.length) };
    }
    // SAFETY: by the caller.
    with_any_mover!(bytes, |mover| unsafe { copy(at, lines, spans, mover) });
}

/// # Safety
/// As for [`copy_spans`], for spans that suit streaming.
#[inline(never)]
unsafe fn stream_spans(at: Cursor, lines: Steps, spans: &[ByteSpan]) {
    let spans = |at| spans.iter().map(move |span: &ByteSpan| (at + span.start, span.length));
    // SAFETY: by the caller.
    unsafe { stream::copy_all((0..lines.count()).map(|line| at + lines.get(line)).flat_map(spans)) }
}

/// # Safety
/// As for [`copy_spans`], with a mover for any width.
#[inline(never)]
unsafe fn copy(at: Cursor, lines: Steps, spans: &[ByteSpan], mover: impl Mover) {
    vectorized(
        #[inline(always)]
        || {
            // The span to prefetch is so many lines on, and so many spans further.
            let (lines_ahead, ahead) = (SPANS_AHEAD / spans.len(), SPANS_AHEAD % spans.len());
            let line_at = |line: usize| at + lines.get(line.min(lines.count() - 1));
            let first = (0..lines.count())
                .flat_map(|line| spans.iter().map(move |span| line_at(line) + span.start));
            first.take(SPANS_AHEAD).for_each(Cursor::prefetch);
            for line in 0..lines.count() {
                let here = at + lines.get(line);
                let (later, next) = (line_at(line + lines_ahead), line_at(line + lines_ahead + 1));
                for (i, span) in spans.iter().enumerate() {
                    match spans.get(i + ahead) {
                        Some(span) => (later + span.start).prefetch(),
                        None => (next + spans[i + ahead - spans.len()].start).prefetch(),
                    }
                    if let Some(next) = spans.get(i + 1).filter(|next| next.length > LONG) {
                        prefetch_head(here + next.start, next.length, true);
                    }
                    // SAFETY: by the caller.
                    unsafe { mover.copy(here + span.start, span.length) };
                }
            }
        },
    );
}
