//! Making the pages of a large buffer that is about to be filled, as huge pages where Linux can.
//!
//! Touching fresh memory 4 KiB at a time takes about as long as decoding zstd into it, and a seventh of
//! that in huge pages. The usual advice for those would stay with the host's memory after the call.
//! Collapsing leaves nothing behind but the pages.

/// Neither the bytes nor the mapping's properties change, so it is harmless for any range.
#[cfg(target_os = "linux")]
pub fn prefault(start: *const u8, size: usize) {
    const HUGE: usize = 2 << 20;
    // Linux 6.1 added it. An older kernel refuses it, as does one that has no huge page to spare.
    const MADV_COLLAPSE: libc::c_int = 25;
    let first = start.addr().next_multiple_of(HUGE) - start.addr();
    for offset in (0..size.saturating_sub(first) / HUGE).map(|page| first + page * HUGE) {
        let (page, mut is_resident) = (start.wrapping_add(offset).cast_mut().cast(), 0);
        // SAFETY: the kernel checks the addresses, and writes one byte for the one page that is asked about.
        let goes_on = unsafe {
            libc::mincore(page, 1, &mut is_resident) == 0
                // Memory that was used before would have to be copied, and has no faults to spare.
                && (is_resident & 1 == 1
                    // Only a range that has a page can be collapsed.
                    || libc::madvise(page, 1, libc::MADV_POPULATE_WRITE) == 0
                        && libc::madvise(page, HUGE, MADV_COLLAPSE) == 0)
        };
        if !goes_on {
            return;
        }
    }
}

#[cfg(not(target_os = "linux"))]
pub fn prefault(_: *const u8, _: usize) {}

#[cfg(test)]
mod tests {
    #[test]
    fn the_bytes_stay_as_they_are() {
        let mut bytes = vec![0u8; 9 << 20];
        bytes[5 << 20..][..3].copy_from_slice(b"abc");
        super::prefault(bytes.as_ptr(), bytes.len());
        assert_eq!(bytes.iter().step_by(4096).map(|&byte| u32::from(byte)).sum::<u32>(), 97);
        assert_eq!(&bytes[5 << 20..][..4], b"abc\0");
    }
}
