//! An array's items. The data type and fill value are kept as text and read on first use, so that
//! no fault in them, and no large item, costs a host that only plans.

use std::ops::Range;
use std::sync::Arc;

use once_cell::race::OnceBox;

use super::data_type::{self, DataType, Kind};
use super::declared::Declared;
use super::extension::{Extension, Extensions, reserve};
use super::fill;
use crate::error::{Error, Result};
use crate::json::{self, Json, Member};

#[derive(Debug)]
pub(crate) struct Item {
    pub size: usize,
    /// The size of the groups of bytes to reverse between chunk and request, or 0.
    pub swap_size: usize,
    /// As a request holds it. `None` means zeros.
    pub fill: Option<Vec<u8>>,
    /// For a v3 record that is not stored in the machine's byte order.
    pub swapped_fields: Option<Arc<SwappedFields>>,
}

/// The fields of a record whose bytes are reversed between chunk and request.
#[derive(Debug)]
pub(crate) struct SwappedFields {
    pub item_size: usize,
    /// The bytes of each in an item, and the size of the groups to reverse there.
    fields: Vec<(Range<usize>, usize)>,
}

impl SwappedFields {
    pub fn swap(&self, items: &mut [u8]) {
        for item in items.chunks_exact_mut(self.item_size) {
            for (bytes, group) in &self.fields {
                item[bytes.clone()].chunks_exact_mut(*group).for_each(<[u8]>::reverse);
            }
        }
    }
}

#[derive(Debug)]
pub(super) struct ItemText {
    pub is_v2: bool,
    data_type: Result<String>,
    fill: Result<String>,
    /// The data type alone.
    name: OnceBox<Extensions>,
    item: OnceBox<Item>,
}

impl ItemText {
    /// A missing fill value is `null`, as some writers have it.
    pub fn from_v2(dtype: Member, fill: Member) -> Result<Self> {
        Self::new(true, dtype, Ok(fill.value.map_or("null", Json::text)))
    }

    pub fn from_v3(data_type: Member, fill: Member) -> Result<Self> {
        Self::new(false, data_type, fill.required().map(Json::text))
    }

    fn new(is_v2: bool, data_type: Member, fill: Result<&str>) -> Result<Self> {
        let keep = |text: Result<&str>| -> Result<Result<String>> {
            let mut copy = String::new();
            reserve(&mut copy, text.as_ref().map_or(0, |text| text.len()))?;
            Ok(text.map(|text| copy + text))
        };
        let (data_type, fill) = (keep(data_type.required().map(Json::text))?, keep(fill)?);
        Ok(Self { is_v2, data_type, fill, name: OnceBox::new(), item: OnceBox::new() })
    }

    /// The fill value as the metadata spells it, unless it is missing from v3.
    #[inline]
    pub fn fill_text(&self) -> Option<&str> {
        self.fill.as_deref().ok()
    }

    fn with_data_type<T>(&self, read: impl FnOnce(Json) -> Result<T>) -> Result<T> {
        parse(&self.data_type, if self.is_v2 { "dtype" } else { "data_type" }, read)
    }

    pub fn data_type(&self) -> Result<Extension<'_>> {
        let list = self.name.get_or_try_init(|| {
            let mut list = Box::<Extensions>::default();
            self.with_data_type(|json| match self.is_v2 {
                true => list.push(&data_type::v2_name(json)?, "{}"),
                false => list.push_v3(&Declared::read(json)?),
            })?;
            Ok::<_, Error>(list)
        });
        Ok(list?.get(0))
    }

    /// `byte_order` is whether the codecs leave chunks big-endian, if they say.
    #[inline]
    pub fn get(&self, byte_order: &Result<Option<bool>>) -> Result<&Item> {
        self.item.get_or_try_init(|| self.read(byte_order.clone()?).map(Box::new))
    }

    #[cold]
    fn read(&self, byte_order: Option<bool>) -> Result<Item> {
        const NATIVE: bool = cfg!(target_endian = "big");
        self.with_data_type(|json| {
            let (data_type, is_big) = match self.is_v2 {
                true => DataType::from_v2(json)?,
                false => (DataType::from_v3(json)?, byte_order.unwrap_or(NATIVE)),
            };
            let group = data_type.group_size();
            let swap_size = if is_big != NATIVE && group > 1 { group } else { 0 };
            let mut record = SwappedFields { item_size: data_type.size, fields: Vec::new() };
            let is_record = matches!(data_type.kind, Kind::Record(_));
            if is_record {
                data_type.add_numbers(0, &mut record.fields)?;
            }
            let fill = parse(&self.fill, "fill_value", |json| {
                // What is not swapped is delivered as stored.
                let order = if group > 1 || is_record { NATIVE } else { is_big };
                let mut fill = fill::read(json, &data_type, order)?;
                // A record's bytes in base64 are little-endian, whatever its codec says.
                if is_record && NATIVE && !json.is_object() {
                    fill.iter_mut().for_each(|fill| record.swap(fill));
                }
                Ok(fill)
            })?;
            let is_swapped = is_big != NATIVE && !record.fields.is_empty();
            let swapped_fields = is_swapped.then(|| Arc::new(record));
            Ok(Item { size: data_type.size, swap_size, fill, swapped_fields })
        })
    }
}

fn parse<T>(
    text: &Result<String>,
    name: &'static str,
    read: impl FnOnce(Json) -> Result<T>,
) -> Result<T> {
    json::parse(text.as_ref().map_err(Error::clone)?.as_bytes(), name, read)
}
