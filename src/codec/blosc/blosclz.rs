//! Decoding BloscLZ, which is a variant of FastLZ's second level.
//!
//! The top three bits of an opening byte are 0 for literals, whose count less 1 is in the other five.
//! Otherwise they are the length of a match less 2, and the five are the high bits of its distance.

/// The distance from which a match has two more bytes for it.
const FAR: usize = 8191;
/// Short copies move this many bytes where there is room, which takes no loop.
const WIDE: usize = 32;

/// Decodes at least the first `wanted` bytes, unless the stream is damaged. If those are all of
/// `out`, the stream must end there.
pub fn decompress(stream: &[u8], out: &mut [u8], wanted: usize) -> Option<()> {
    let (mut read, mut written) = (0, 0);
    let next = |read: &mut usize| {
        *read += 1;
        stream.get(*read - 1).map(|&byte| usize::from(byte))
    };
    while written < wanted {
        // The top bits of the very first byte are a mark.
        let opening = next(&mut read)? & if read == 1 { 31 } else { 255 };
        let (mut length, low) = (opening >> 5, opening & 31);
        if length == 0 {
            length = low + 1;
            match (stream[read..].first_chunk::<WIDE>(), out[written..].first_chunk_mut()) {
                (Some(from), Some(to)) => *to = *from,
                _ => {
                    out[written..].get_mut(..length)?.copy_from_slice(stream[read..].get(..length)?)
                }
            }
            read += length;
        } else {
            let mut is_longer = length == 7;
            while is_longer {
                let more = next(&mut read)?;
                (length, is_longer) = (length.checked_add(more)?, more == 255);
            }
            length = length.checked_add(2)?;
            let mut distance = low << 8 | next(&mut read)?;
            if distance == FAR {
                distance += next(&mut read)? << 8 | next(&mut read)?;
            }
            repeat(out, written, distance + 1, length)?;
        }
        written += length;
    }
    (wanted < out.len() || read == stream.len()).then_some(())
}

/// Copies `length` bytes to `at` from `distance` before it. They may overlap, and then repeat.
#[inline]
fn repeat(out: &mut [u8], at: usize, distance: usize, length: usize) -> Option<()> {
    let (from, room) = (at.checked_sub(distance)?, out.len() - at);
    if length <= WIDE.min(distance) && room >= WIDE {
        out.copy_within(from..from + WIDE, at);
        return Some(());
    }
    let mut done = 0;
    while done < length.min(room) {
        let more = (length.min(room) - done).min(distance + done);
        out.copy_within(from..from + more, at + done);
        done += more;
    }
    (length <= room).then_some(())
}
