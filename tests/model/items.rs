//! Data types, fill values and the host's codecs, as metadata spells them, and where one cell is stored.

use zarrplan::transfer::Read;
use zarrplan::{Layout, Result};

use crate::cases::assert_refused;
use crate::oracle::Fault::*;

fn v3(data_type: &str, fill: &str, codecs: &str) -> Layout {
    Layout::from_json(format!(
        r#"{{"zarr_format": 3, "node_type": "array", "shape": [8, 12], "chunk_key_encoding": "v2",
        "chunk_grid": {{"name": "regular", "configuration": {{"chunk_shape": [4, 6]}}}},
        "data_type": {data_type}, "fill_value": {fill}, "codecs": [{codecs}]}}"#
    ))
    .unwrap()
}

fn v2(dtype: &str, fill: &str) -> Layout {
    let fields = r#""zarr_format": 2, "shape": [4], "chunks": [2], "order": "C""#;
    Layout::from_json(format!(r#"{{{fields}, "dtype": "{dtype}", "fill_value": {fill}}}"#)).unwrap()
}

fn sharding(shape: &str, codecs: &str) -> String {
    let options =
        format!(r#""chunk_shape": {shape}, "codecs": [{codecs}], "index_codecs": ["bytes"]"#);
    format!(r#"{{"name": "sharding_indexed", "configuration": {{{options}}}}}"#)
}

fn codec_names(codecs: &str) -> Result<Vec<String>> {
    let layout = v3(r#""int32""#, "0", codecs);
    let names = |level| Ok(layout.codecs(level)?.map(|c| c.name()).collect::<Vec<_>>().join(" "));
    (0..=layout.shard_levels()).map(names).collect()
}

const TRANSPOSE: &str = r#"{"name": "transpose", "configuration": {"order": [1, 0]}}"#;

#[test]
fn codecs_are_listed_by_level() {
    let inner = sharding("[1, 1]", r#""bytes", "gzip""#);
    let nested = sharding("[2, 3]", &format!(r#"{inner}, "zstd", "crc32c""#));
    assert_eq!(codec_names(&nested).unwrap(), ["", "zstd crc32c", "gzip"]);
    assert_eq!(codec_names(&format!(r#"{TRANSPOSE}, "endian""#)).unwrap(), [""]);
    assert_eq!(codec_names(r#""delta", "bytes", "zstd""#).unwrap(), ["delta bytes zstd"]);

    assert_refused(codec_names(r#""gzip", "bytes""#), Parse, "gzip");
    assert_refused(codec_names(&format!(r#""zstd", {inner}"#)), Parse, "zstd");
    assert_refused(codec_names(&format!(r#""delta", {inner}"#)), Unsupported, "delta");
    assert_refused(codec_names(&format!(r#""delta", {TRANSPOSE}, "bytes""#)), Unsupported, "delta");
    assert_eq!(v3("7", "{}", r#""gzip", "bytes""#).chunk_order().unwrap(), [0, 1]);
}

#[test]
fn a_list_has_at_most_64_codecs() {
    let list = |count: usize| format!(r#""bytes"{}"#, r#", "crc32c""#.repeat(count - 1));
    let in_index = |count| sharding("[1, 1]", r#""endian""#).replace(r#""bytes""#, &list(count));
    for [longest, too_long] in
        [[64, 65].map(list), [64, 65].map(|n| sharding("[1, 1]", &list(n))), [64, 65].map(in_index)]
    {
        assert!(codec_names(&longest).is_ok());
        assert_refused(codec_names(&too_long), Limit, "codecs in a list is 65");
        assert_refused(Read::new(&v3(r#""int32""#, "0", &too_long), &[]), Limit, "codecs");
    }
    assert_refused(v3(r#""int32""#, "0", &in_index(65)).inner_chunk_shape(0), Limit, "codecs");

    let filters = |count| vec![r#"{"id": "shuffle"}"#; count].join(", ");
    let filtered = |count| v2("<i4", &format!(r#"0, "filters": [{}]"#, filters(count)));
    assert_eq!(filtered(64).codecs(0).unwrap().len(), 64);
    assert_refused(Read::new(&filtered(65), &[]), Limit, "codecs");
}

#[test]
fn a_cell_is_located_through_transposes_and_shards() {
    let inner = sharding("[1, 2]", r#""bytes""#);
    let layout = v3(r#""int32""#, "0", &format!("{TRANSPOSE}, {}", sharding("[3, 2]", &inner)));
    for (y, x) in (0..8).flat_map(|y| (0..12).map(move |x| (y, x))) {
        let cell = [y, x];
        let location = layout.locate(&cell).unwrap();
        assert_eq!(location.write_key(&mut [0; 3]).unwrap(), format!("{}.{}", y / 4, x / 6));
        assert_eq!(location.slots().collect::<Vec<_>>(), [x % 6 / 3 * 2 + y % 4 / 2, x % 3]);
        assert_eq!(location.place(), y % 2);
    }
    assert_refused(layout.locate(&[0, 12]), OutOfBounds, "axis 1");
    assert_refused(layout.locate(&[0]), ShapeMismatch, "rank 1");
    assert_refused(layout.write_chunk_key(&[1, 1], &mut [0; 2]), InvalidArgument, "needs 3");
}

fn fill(data_type: &str, value: &str) -> Result<Vec<u8>> {
    let layout = v3(&format!("\"{data_type}\""), value, r#""bytes""#);
    let options = layout.options()?;
    Ok(options.fill.map_or(vec![0; options.item_size], <[u8]>::to_vec))
}

#[test]
fn a_fill_value_is_exact() {
    let half = |bits: u16| bits.to_ne_bytes().to_vec();
    for (data_type, value, bytes) in [
        ("uint64", "18446744073709551615", vec![255; 8]),
        ("int64", "9007199254740993.0", 9007199254740993i64.to_ne_bytes().into()),
        ("int16", r#""-2""#, half(0xfffe)),
        ("int16", "null", half(0)),
        ("bool", "true", vec![1]),
        ("uint8", "true", vec![1]),
        ("int16", "false", half(0)),
        ("float16", "true", half(0x3c00)),
        ("int64", "-9.22337203685478e+18", i64::MIN.to_ne_bytes().into()),
        ("int64", "-9223372036854776000", i64::MIN.to_ne_bytes().into()),
        ("int64", "-9.2233720368547758e18", i64::MIN.to_ne_bytes().into()),
        ("int64", "-9223372036854775800", (i64::MIN + 8).to_ne_bytes().into()),
        ("numpy.timedelta64", "-9.223372036854776e18", i64::MIN.to_ne_bytes().into()),
        ("numpy.datetime64", "null", i64::MIN.to_ne_bytes().into()),
        // Halfway between 1 and the next value, and then too little above it for an f64 to show.
        ("float16", "1.00048828125", half(0x3c00)),
        ("float16", "1.00048828125000000000000001", half(0x3c01)),
        ("float16", "1.00146484374999999999999999", half(0x3c01)),
        ("bfloat16", "1.00390625000000000000000001", half(0x3f81)),
        ("float32", "1.00000005960464477539062500001", 0x3f800001u32.to_ne_bytes().into()),
        ("float16", "65519.9", half(0x7bff)),
        ("float16", "65520", half(0x7c00)),
        ("bfloat16", "-1e999", half(0xff80)),
        ("float32", "-3.403e38", f32::NEG_INFINITY.to_ne_bytes().into()),
        ("float64", "1e309", f64::INFINITY.to_ne_bytes().into()),
        ("complex64", "[0, 1e39]", [0.0, f32::INFINITY].map(f32::to_ne_bytes).concat()),
        ("float16", "-0.0", half(0x8000)),
        ("float16", "3e-8", half(1)),
        ("float16", "-Infinity", half(0xfc00)),
        ("float16", r#""0x7e01""#, half(0x7e01)),
        ("float8_e4m3fn", "-448", vec![0xfe]),
        ("float8_e5m2fnuz", "NaN", vec![0x80]),
        ("complex64", "[1.5, -2]", [1.5f32, -2.0].map(f32::to_ne_bytes).concat()),
        ("numpy.datetime64", r#""NaT""#, i64::MIN.to_ne_bytes().into()),
        ("r24", r#""YWJj""#, b"abc".into()),
    ] {
        assert_eq!(fill(data_type, value), Ok(bytes), "{value} as {data_type}");
    }
    for (data_type, value) in [
        ("int8", "128"),
        ("uint8", "-1"),
        ("int32", "0.5"),
        ("bool", "2"),
        ("int64", "-9223372036854775809"),
        ("int32", "-9.223372036854776e18"),
        ("float32", r#""0x7fc0""#),
        ("float8_e4m3fn", "Infinity"),
        ("r16", "[1, 2, 3]"),
    ] {
        assert_refused(fill(data_type, value), Parse, "fill_value");
    }
    assert_refused(fill("string", r#""""#), Unsupported, "string");
    assert_refused(fill("r99999999999999992", "0"), Limit, "item");
}

#[test]
fn each_one_byte_float_has_its_own_format() {
    // The largest value, and the bits of it, of one and of NaN. Those named "fn" have no infinity.
    for (format, largest, bits) in [
        ("e3m4", 15.5, [0x6f, 0x30, 0x78]),
        ("e4m3", 240.0, [0x77, 0x38, 0x7c]),
        ("e5m2", 57344.0, [0x7b, 0x3c, 0x7e]),
        ("e4m3fn", 448.0, [0x7e, 0x38, 0x7f]),
        ("e4m3fnuz", 240.0, [0x7f, 0x40, 0x80]),
        ("e4m3b11fnuz", 30.0, [0x7f, 0x58, 0x80]),
        ("e5m2fnuz", 57344.0, [0x7f, 0x40, 0x80]),
        ("e8m0fnu", 2f64.powi(127), [0xfe, 0x7f, 0xff]),
    ] {
        let byte = |value: f64| fill(&format!("float8_{format}"), &format!("{value:e}"));
        assert_eq!([largest, 1.0, f64::NAN].map(byte), bits.map(|bits| Ok(vec![bits])), "{format}");
        match format.contains("fn") {
            true => assert_refused(byte(2.0 * largest), Parse, "fill_value"),
            false => assert_eq!(byte(2.0 * largest), Ok(vec![bits[0] + 1])),
        }
    }
}

#[test]
fn v2_has_tensorstores_names_for_narrow_floats() {
    let layout = v2("bfloat16", "1.5");
    let options = layout.options().unwrap();
    assert_eq!(layout.data_type().unwrap().name(), "bfloat16");
    assert_eq!(options.fill, Some(&0x3fc0u16.to_ne_bytes()[..]));
    assert_eq!(options.swap_size, if cfg!(target_endian = "big") { 2 } else { 0 });
    assert_eq!(v2("float8_e4m3fn", "1.0").options().unwrap().fill, Some(&[0x38][..]));
    for unknown in ["float8_e9m9", ">bfloat16", "float32"] {
        assert_refused(v2(unknown, "0").options(), Unsupported, unknown);
    }
}

#[test]
fn a_long_double_has_its_size_and_no_fill_value_but_zero() {
    for (dtype, size) in [("<f12", 12), ("<f16", 16), ("<c24", 24), ("<c32", 32)] {
        let (zero, one) = (v2(dtype, "0.0"), v2(dtype, "1.0"));
        let options = zero.options().unwrap();
        assert_eq!((options.item_size, options.fill), (size, None));
        assert!(one.options().is_err(), "{dtype}");
    }
}

#[test]
fn every_half_float_is_read_back_from_its_digits() {
    for bits in (0..0x7c00u16).step_by(if cfg!(cross) { 997 } else { 97 }) {
        let value = half::f16::from_bits(bits).to_f64();
        assert_eq!(fill("float16", &format!("{value:e}")), Ok(bits.to_ne_bytes().into()));
    }
}

#[test]
fn numbers_are_swapped_only_from_the_other_byte_order() {
    let (own, other) = if cfg!(target_endian = "big") { ('>', '<') } else { ('<', '>') };
    let swap_size =
        |dtype: String| -> Result<usize> { Ok(v2(&dtype, "null").options()?.swap_size) };
    for (code, size) in [("u1", 0), ("i2", 2), ("c16", 8), ("U3", 4), ("M8[ns]", 8), ("V4", 0)] {
        assert_eq!(
            [own, other].map(|order| swap_size(format!("{order}{code}"))),
            [Ok(0), Ok(size)]
        );
    }
    assert_refused(swap_size("|i4".into()), Parse, "|i4");
}
