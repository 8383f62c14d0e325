//! `zarrplan.h`, with every handle type as one.

use std::ffi::{c_char, c_void};

pub type Raw = *mut c_void;
type Out = *mut Raw;
type List = *const i64;
type Room = *mut i64;
type Report = *mut Error;

#[repr(C)]
pub struct Error {
    pub status: i32,
    axis: i32,
    bounds: [i64; 3],
    pub message: [u8; 480],
}

#[repr(C)]
pub struct Selector {
    pub kind: i32,
    pub dtype: i32,
    pub slice: [i64; 3],
    pub data: *const c_void,
    pub rank: usize,
    pub shape: List,
    pub strides: List,
}

#[repr(C)]
pub struct Map {
    pub kind: i32,
    pub dtype: i32,
    pub offset: i64,
    pub stride: i64,
    pub request_axis: usize,
    pub data: *const c_void,
    pub shape: List,
    pub strides: List,
}

#[repr(C)]
pub struct Table {
    pub kind: i32,
    pub rows: i64,
    pub storage_rank: usize,
    pub storage_axes: List,
    pub offsets: List,
    pub strides: List,
    pub request_rank: usize,
    pub request_axes: List,
    pub request_shape: List,
}

#[repr(C)]
pub struct Column {
    pub data: *const c_void,
    pub length: usize,
    pub width: usize,
    pub dtype: i32,
}

#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct Run {
    pub count: i64,
    pub chunk_offset: i64,
    pub chunk_stride: i64,
    pub request_offset: i64,
    pub request_stride: i64,
}

#[repr(C)]
pub struct Extension {
    pub name: *const c_char,
    pub configuration: *const c_char,
}

#[repr(C)]
pub struct Options {
    pub item_size: usize,
    pub swap_size: usize,
    pub fill: *const u8,
    pub max_gap: i64,
    pub max_fetch: i64,
    pub flags: u32,
}

#[repr(C)]
pub struct Target {
    pub transform: Raw,
    pub offset: i64,
    pub strides: List,
}

#[repr(C)]
pub struct ChunkBuffer {
    pub bytes: *mut u8,
    pub size: usize,
}

#[repr(C)]
pub struct Step {
    pub kind: i32,
    pub level: usize,
    pub offset: i64,
    pub size: i64,
    pub result_size: i64,
    pub direct_offset: i64,
}

#[repr(C)]
pub struct Part {
    pub kind: i32,
    pub needs_old: i32,
    pub level: usize,
    pub offset: i64,
    pub size: i64,
    pub chunk_size: i64,
    pub index_offset: i64,
    pub index_size: i64,
}

#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct Segment {
    pub source: i64,
    pub offset: i64,
    pub size: i64,
}

pub const DTYPE_BOOL: i32 = 1;
pub const DTYPE_INT64: i32 = 5;
pub const DTYPE_BIT: i32 = 10;
pub const NONE: i64 = i64::MIN;
/// CHUNK, CHUNK_START, CHUNK_EXTENT and CODEC_EXTENT.
pub const CHUNK_COLUMNS: [i32; 4] = [1, 2, 3, 4];

/// Declares functions that return a status and end with the error.
macro_rules! fallible {
    ($($name:ident($($parameter:ty),*);)*) => {
        unsafe extern "C" { $(pub fn $name($(_: $parameter,)* _: Report) -> i32;)* }
    };
}

fallible! {
    zarrplan_grid_create(usize, List, List, Out);
    zarrplan_grid_create_rectilinear(usize, List, *const usize, List, List, Out);
    zarrplan_grid_create_dask(usize, List, *const usize, List, Out);
    zarrplan_grid_create_from_edges(usize, *const usize, List, Out);
    zarrplan_grid_resize(Raw, usize, List, Out);
    zarrplan_grid_with_shape(Raw, usize, List, Out);
    zarrplan_grid_with_origin(Raw, usize, List, List, Out);
    zarrplan_grid_to_text(Raw, *mut u8, usize, *mut usize);
    zarrplan_grid_shape(Raw, usize, Room, Room);
    zarrplan_grid_origin(Raw, usize, Room, Room);
    zarrplan_grid_cell_counts(Raw, usize, Room);
    zarrplan_grid_chunk_count(Raw, Room);
    zarrplan_grid_chunk_shape(Raw, usize, Room);
    zarrplan_grid_find_chunk(Raw, usize, List, Room);
    zarrplan_grid_chunk_spec(Raw, usize, List, Room, Room, Room);
    zarrplan_grid_axis_find_chunks(Raw, usize, usize, List, Room);
    zarrplan_grid_axis_chunks(Raw, usize, i32, i64, usize, Room);
    zarrplan_grid_axis_runs(Raw, usize, Room, Room, usize, *mut usize);
    zarrplan_grid_box_count(Raw, usize, List, List, Room);
    zarrplan_grid_box_chunks(Raw, usize, List, List, i32, i64, usize, Room, usize);

    zarrplan_transform_create(usize, List, List, Out);
    zarrplan_transform_create_from_maps(usize, List, List, usize, *const Map, Out);
    zarrplan_transform_domain(Raw, usize, Room, Room);
    zarrplan_transform_map(Raw, usize, *mut Map);
    zarrplan_transform_index_array(Raw, usize, Room, usize);
    zarrplan_transform_apply(Raw, usize, usize, List, usize, Room);
    zarrplan_transform_select(Raw, usize, *const Selector, u32, Out);
    zarrplan_transform_select_text(Raw, *const u8, usize, u32, Out);
    zarrplan_transform_slice(Raw, usize, List, List, List, Out);
    zarrplan_transform_blocks(Raw, usize, List, List, List, List, Out);
    zarrplan_transform_compose(Raw, Raw, Out);
    zarrplan_transform_permute(Raw, usize, List, Out);
    zarrplan_transform_translate(Raw, usize, List, Out);
    zarrplan_transform_translate_domain_by(Raw, usize, List, Out);
    zarrplan_transform_translate_domain_to(Raw, usize, List, Out);
    zarrplan_transform_invert(Raw, Out);
    zarrplan_transform_bounding_box(Raw, usize, Room, Room);
    zarrplan_transform_intersect(Raw, usize, List, List, Out, Out);
    zarrplan_transform_to_text(Raw, *mut u8, usize, *mut usize);
    zarrplan_transform_to_json(Raw, *mut u8, usize, *mut usize);
    zarrplan_transform_from_json(*const u8, usize, Out);

    zarrplan_plan_create(Raw, Raw, Out);
    zarrplan_plan_partition(Raw, Out);
    zarrplan_partition_create(Raw, Raw, Out);
    zarrplan_partition_from_slice(Raw, usize, List, List, List, Out);
    zarrplan_partition_domain(Raw, usize, Room, Room);
    zarrplan_partition_row_count(Raw, Room);
    zarrplan_partition_table(Raw, usize, *mut Table);
    zarrplan_partition_column(Raw, usize, i32, *mut Column);
    zarrplan_partition_rows(Raw, i32, i64, usize, Room, usize);
    zarrplan_partition_coverage(Raw, i64, usize, *mut u8);
    zarrplan_partition_subdivide(Raw, i64, usize, List, Out);
    zarrplan_partition_projection(Raw, i64, Out);
    zarrplan_projection_chunk(Raw, usize, Room, Room, Room, Room);
    zarrplan_projection_coverage(Raw, *mut u8);
    zarrplan_projection_transforms(Raw, Out, Out);

    zarrplan_copier_create(Raw, usize, usize, List, usize, List, u32, Out);
    zarrplan_copier_chunk_size(Raw, i64, *mut usize);
    zarrplan_copier_gather(Raw, i64, *const u8, usize, *mut u8, usize);
    zarrplan_copier_scatter(Raw, i64, *mut u8, usize, *const u8, usize);
    zarrplan_copier_fill(Raw, i64, *const u8, *mut u8, usize);
    zarrplan_copier_pad(Raw, i64, *const u8, *mut u8, usize);
    zarrplan_copier_runs(Raw, i64, Room, *mut Run, usize, *mut usize);
    zarrplan_copier_direct_offset(Raw, i64, Room);

    zarrplan_layout_from_json(*const u8, usize, Out);
    zarrplan_layout_grid(Raw, Out);
    zarrplan_layout_transform(Raw, Out);
    zarrplan_layout_chunk_order(Raw, usize, Room);
    zarrplan_layout_inner_chunk_shape(Raw, usize, usize, Room);
    zarrplan_layout_chunk_key(Raw, usize, List, *mut u8, usize, *mut usize);
    zarrplan_layout_locate(Raw, usize, List, Room, usize, Room, Room);
    zarrplan_layout_data_type(Raw, *mut Extension);
    zarrplan_layout_codec(Raw, usize, usize, *mut Extension);
    zarrplan_layout_options(Raw, *mut Options);
    zarrplan_layout_gather(Raw, *const Options, usize, *const Target, usize, *const ChunkBuffer, *mut u8, usize);
    zarrplan_layout_scatter(Raw, *const Options, usize, *const Target, usize, *const ChunkBuffer, *const u8, usize, *mut usize, *mut usize);

    zarrplan_shard_create(Raw, usize, Raw, i64, Out);
    zarrplan_shard_partition(Raw, Out);
    zarrplan_shard_slots(Raw, i64, usize, Room);
    zarrplan_shard_index_range(Raw, Room, Room, Room);
    zarrplan_shard_decode_index(Raw, *const u8, usize, i64, usize, Room, Room);
    zarrplan_shard_decode_slot(Raw, *const u8, usize, i64, i64, Room, Room);
    zarrplan_shard_encode_index(Raw, usize, List, List, *mut u8, usize);
    zarrplan_ranges_coalesce(usize, List, List, i64, i64, Room, Room, Room, *mut usize);

    zarrplan_read_create(Raw, *const Options, usize, *const Target, Out);
    zarrplan_read_step(Raw, i64, *mut Step);
    zarrplan_read_key(Raw, i64, *mut u8, usize, *mut usize);
    zarrplan_read_check_size(Raw, i64, i64);
    zarrplan_read_advance(Raw, i64, *const u8, i64, *mut u8, usize, Out);

    zarrplan_write_create(Raw, *const Options, usize, *const Target, Out);
    zarrplan_write_part(Raw, i64, *mut Part);
    zarrplan_write_key(Raw, i64, *mut u8, usize, *mut usize);
    zarrplan_write_chunk(Raw, i64, i32, *mut u8, usize, *const u8, usize, *mut i32);
    zarrplan_write_open(Raw, i64, *const u8, usize, i64, Out);
    zarrplan_write_assemble(Raw, usize, List, *mut u8, usize, *mut Segment, usize, *mut usize);
}

unsafe extern "C" {
    pub fn zarrplan_version() -> *const c_char;
    pub fn zarrplan_status_name(status: i32) -> *const c_char;
    pub fn zarrplan_grid_rank(grid: Raw) -> usize;
    pub fn zarrplan_grid_equal(grid: Raw, other: Raw) -> i32;
    pub fn zarrplan_grid_hash(grid: Raw) -> u64;
    pub fn zarrplan_grid_is_regular(grid: Raw) -> i32;
    pub fn zarrplan_transform_request_rank(transform: Raw) -> usize;
    pub fn zarrplan_transform_storage_rank(transform: Raw) -> usize;
    pub fn zarrplan_transform_equal(transform: Raw, other: Raw) -> i32;
    pub fn zarrplan_partition_request_rank(partition: Raw) -> usize;
    pub fn zarrplan_partition_storage_rank(partition: Raw) -> usize;
    pub fn zarrplan_partition_table_count(partition: Raw) -> usize;
    pub fn zarrplan_copier_request_size(copier: Raw) -> usize;
    pub fn zarrplan_layout_shard_levels(layout: Raw) -> usize;
    pub fn zarrplan_layout_codec_count(layout: Raw, level: usize) -> usize;
    pub fn zarrplan_read_request_size(read: Raw) -> usize;
    pub fn zarrplan_read_step_count(read: Raw) -> i64;
    pub fn zarrplan_write_request_size(write: Raw) -> usize;
    pub fn zarrplan_write_part_count(write: Raw) -> i64;

    pub fn zarrplan_grid_free(grid: Raw);
    pub fn zarrplan_transform_free(transform: Raw);
    pub fn zarrplan_plan_free(plan: Raw);
    pub fn zarrplan_partition_free(partition: Raw);
    pub fn zarrplan_projection_free(projection: Raw);
    pub fn zarrplan_copier_free(copier: Raw);
    pub fn zarrplan_layout_free(layout: Raw);
    pub fn zarrplan_shard_free(shard: Raw);
    pub fn zarrplan_read_free(read: Raw);
    pub fn zarrplan_write_free(write: Raw);
}
