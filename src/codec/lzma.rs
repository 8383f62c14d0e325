//! LZMA in the formats of Python's `lzma` module, whose numbers the options use.

use std::io::{self, Write};

use lzma_rust2::filter::StreamFilter;
use lzma_rust2::filter::bcj::BcjWriter;
use lzma_rust2::filter::delta::DeltaWriter;
use lzma_rust2::{CheckType, FilterConfig, FilterType, LzmaOptions, XzOptions};
use lzma_rust2::{Lzma2Options, Lzma2Reader, Lzma2Writer, LzmaReader, LzmaWriter};
use lzma_rust2::{XzReader, XzWriter};

use super::items::Items;
use super::options::{Options, integer};
use super::stage::{Contexts, Decoded, Stage};
use super::streaming::{Sink, failure, read_all};
use crate::error::{Result, error};
use crate::json::Json;

const LZMA1: i64 = 0x4000_0000_0000_0001;
const LZMA2: i64 = 0x21;
const XZ_MAGIC: &[u8] = b"\xfd7zXZ\0";
const MIN_DICTIONARY: u32 = 4096;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Format {
    Xz,
    /// That of `.lzma` files.
    Alone,
    /// There is no header, so the filters are needed to decode too.
    Raw,
}

struct Lzma {
    format: Format,
    check: CheckType,
    filters: Filters,
}

struct Filters {
    /// Those that come before the compressor in the raw format.
    first: Vec<FilterConfig>,
    is_lzma2: bool,
    options: LzmaOptions,
}

pub(super) fn make(options: &mut Options, _: &mut Items) -> Result<Box<dyn Stage>> {
    // Format 0 reads either of the two that have a header.
    let formats = [Format::Xz, Format::Xz, Format::Alone, Format::Raw];
    let format = formats[options.level("format", 1, 0..=3) as usize];
    options.set(formats.iter().rposition(|known| *known == format));
    let check =
        options.setting("check", CheckType::Crc64, |check| match integer(check, -1..=10)? {
            -1 | 0 if format != Format::Xz => Ok(CheckType::None),
            _ if format != Format::Xz => Err(check.expected("-1, since only format 1 has a check")),
            0 => Ok(CheckType::None),
            1 => Ok(CheckType::Crc32),
            -1 | 4 => Ok(CheckType::Crc64),
            10 => Ok(CheckType::Sha256),
            _ => Err(check.expected("-1, 0, 1, 4 or 10")),
        });
    let preset = options.setting("preset", None, |preset| read_preset(preset).map(Some));
    let listed = options.member("filters")?;
    // Where there is a header, it says what the filters are, so a chunk is right without them.
    let filters = match format {
        Format::Raw => read_filters(listed.required()?)?,
        _ => Filters {
            first: Vec::new(),
            is_lzma2: false,
            options: LzmaOptions::with_preset(preset.unwrap_or(6)),
        },
    };
    if options.is_new && listed.optional().is_some() && (format != Format::Raw || preset.is_some())
    {
        return Err(error!(Parse, "numcodecs only takes filters with format 3, and no preset"));
    }
    Ok(Box::new(Lzma { format, check, filters }))
}

/// The highest bit asks for an extreme effort, which is not made.
fn read_preset(preset: Json) -> Result<u32> {
    match preset.integer() {
        Ok(extreme @ 0x8000_0000..=0x8000_0009) => Ok(extreme as u32 & 15),
        _ => Ok(integer(preset, 0..=9)? as u32),
    }
}

/// The options that only guide the search for matches are left to the preset.
fn read_filters(list: Json) -> Result<Filters> {
    let (mut first, mut last) = (Vec::new(), None);
    let misordered = || list.expected("up to three filters and then LZMA");
    list.for_each(|filter| {
        let number = |name, default: u32, valid| {
            let value = filter.members([name])?.0[0].optional();
            value.map_or(Ok(default), |value| integer(value, valid).map(|value| value as u32))
        };
        let ([id, preset], _) = filter.members(["id", "preset"])?;
        let id = id.required()?;
        match id.integer()? {
            _ if last.is_some() || first.len() > 3 => return Err(misordered()),
            version @ (LZMA1 | LZMA2) => {
                let preset = preset.optional().and_then(|preset| read_preset(preset).ok());
                let mut options = LzmaOptions::with_preset(preset.unwrap_or(6));
                options.dict_size = number("dict_size", options.dict_size, 4096..=3 << 29)?;
                options.lc = number("lc", options.lc, 0..=4)?;
                options.lp = number("lp", options.lp, 0..=4 - options.lc as i32)?;
                options.pb = number("pb", options.pb, 0..=4)?;
                last = Some((version == LZMA2, options));
            }
            other => first.push(match FilterType::try_from(other as u64) {
                Ok(FilterType::Delta) => FilterConfig::new_delta(number("dist", 1, 1..=256)?),
                Ok(filter_type) => {
                    FilterConfig { filter_type, property: number("start_offset", 0, 0..=i32::MAX)? }
                }
                Err(()) => return Err(id.expected("the number of a filter")),
            }),
        }
        Ok(())
    })?;
    let (is_lzma2, options) = last.ok_or_else(misordered)?;
    Ok(Filters { first, is_lzma2, options })
}

impl Stage for Lzma {
    // The readers' windows grow with what is decoded, so a header's word allocates nothing.
    fn decode(&self, encoded: &[u8], out: &mut [u8], _: &mut Contexts) -> Decoded {
        match self.format {
            Format::Raw => self.filters.decode_raw(encoded, out),
            _ if encoded.starts_with(XZ_MAGIC) => read_all(XzReader::new(encoded, true), out),
            _ => {
                read_all(LzmaReader::new_mem_limit(encoded, u32::MAX, None).map_err(failure)?, out)
            }
        }
    }

    fn encode(&self, decoded: &[u8], out: &mut Vec<u8>, _: &mut Contexts) -> Result<()> {
        self.write(decoded, Sink(out)).map_err(failure)
    }

    fn working_size(&self, size: u64, is_encoding: bool) -> u64 {
        let dictionary = size.saturating_mul(2).min(self.filters.options.dict_size.into());
        if is_encoding { 12 * dictionary } else { dictionary }
    }
}

impl Lzma {
    fn write(&self, decoded: &[u8], out: Sink) -> io::Result<()> {
        let Filters { first, is_lzma2, options } = &self.filters;
        // The encoder's tables grow with the dictionary, which need be no larger than the data.
        let needed = u32::try_from(decoded.len().next_power_of_two()).unwrap_or(u32::MAX);
        let dict_size = options.dict_size.min(needed.max(MIN_DICTIONARY));
        let lzma_options = LzmaOptions { dict_size, ..options.clone() };
        if self.format == Format::Xz {
            let mut options = XzOptions::with_preset(0);
            (options.lzma_options, options.check_type) = (lzma_options, self.check);
            let mut writer = XzWriter::new(out, options)?;
            return writer.write_all(decoded).and_then(|()| writer.finish().map(drop));
        }
        let mut filtered = None::<Vec<u8>>;
        for filter in first {
            let mut next = Vec::new();
            apply(filter, filtered.as_deref().unwrap_or(decoded), Sink(&mut next))?;
            filtered = Some(next);
        }
        let input = filtered.as_deref().unwrap_or(decoded);
        if *is_lzma2 {
            let mut writer = Lzma2Writer::new(out, Lzma2Options { lzma_options, chunk_size: None });
            return writer.write_all(input).and_then(|()| writer.finish().map(drop));
        }
        let mut writer = match self.format {
            Format::Raw => LzmaWriter::new_no_header(out, &lzma_options, true),
            _ => LzmaWriter::new_use_header(out, &lzma_options, None),
        }?;
        writer.write_all(input).and_then(|()| writer.finish().map(drop))
    }
}

impl Filters {
    fn decode_raw(&self, encoded: &[u8], out: &mut [u8]) -> Decoded {
        let LzmaOptions { dict_size, lc, lp, pb, .. } = self.options;
        let size = if self.is_lzma2 {
            read_all(Lzma2Reader::new(encoded, dict_size, None), out)
        } else {
            let reader = LzmaReader::new(encoded, u64::MAX, lc, lp, pb, dict_size, None);
            read_all(reader.map_err(failure)?, out)
        }?;
        for filter in self.first.iter().rev() {
            StreamFilter::new(filter).map_err(failure)?.decode(&mut out[..size]);
        }
        Ok(size)
    }
}

fn apply(filter: &FilterConfig, input: &[u8], out: Sink) -> io::Result<()> {
    let new = match filter.filter_type {
        FilterType::BcjX86 => BcjWriter::new_x86,
        FilterType::BcjPpc => BcjWriter::new_ppc,
        FilterType::BcjIa64 => BcjWriter::new_ia64,
        FilterType::BcjArm => BcjWriter::new_arm,
        FilterType::BcjArmThumb => BcjWriter::new_arm_thumb,
        FilterType::BcjSparc => BcjWriter::new_sparc,
        FilterType::BcjArm64 => BcjWriter::new_arm64,
        FilterType::BcjRiscv => BcjWriter::new_riscv,
        _ => return DeltaWriter::new(out, filter.property as usize).write_all(input),
    };
    let mut writer = new(out, filter.property as usize);
    writer.write_all(input).and_then(|()| writer.finish().map(drop))
}
