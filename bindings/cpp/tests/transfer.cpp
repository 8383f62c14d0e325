#include "arrays.hpp"

TEST(a_layout_tells_items_codecs_and_places) {
  const Layout layout = open_array(empty_array(in_shards(tagged))).layout();
  CHECK(layout.data_type().name == "int32" && layout.data_type().configuration == "{}");
  CHECK(layout.codecs(0).empty() && layout.codecs(1).at(0).name == "tag");
  CHECK_THROWS(out_of_bounds, layout.codecs(2));
  const TransferOptions options = TransferOptions::of(layout), defaults;
  CHECK(options.item_size == 4 && options.fill == Bytes(4, std::byte{255}));
  CHECK(options.max_gap == defaults.max_gap && options.max_fetch == defaults.max_fetch);
  const Location at = layout.locate({3, 4});
  CHECK(at.chunk == Values{0, 1} && at.slots == Values{2} && at.place == 2);
  CHECK_THROWS(shape_mismatch, Read(layout, {}, {4, 0, Bytes(3)}));
}

TEST(a_host_drives_a_read_by_itself) {
  const Store store = counted_array(in_shards(tagged));
  const Layout layout = open_array(store).layout();
  const Read first(layout, {{layout.transform().select("2:4, 4:6")}});
  Numbers cells(first.request_bytes() / 4);
  CHECK(first.size() == 1 && first.key(0) == "c/0/1");
  CHECK(first.step(0).kind == Read::Kind::fetch_index && first.step(0).range == ByteRange{-68, 68});
  CHECK(!first.advance(0, std::nullopt, cells) && cells == Numbers(4, -1));

  const Read second = first.advance(0, bytes_in(store, "c/0/1", {-68, 68}), cells).value();
  CHECK(second.step(0).kind == Read::Kind::fetch && second.step(0).range == ByteRange{34, 17});
  const Bytes held = bytes_in(store, "c/0/1", {34, 17});
  const Read third = second.advance(0, held, cells).value();
  const Read::Step decode = third.step(0);
  CHECK(decode.kind == Read::Kind::decode && decode.level == 1);
  CHECK(decode.result_size == 16 && decode.direct_offset == 0);
  CHECK(!third.advance(0, ConstBuffer(held.data(), 16), cells) && cells == Numbers{20, 21, 28, 29});
}

TEST(appending_keeps_a_shard_where_it_is) {
  const Store store = counted_array(in_shards(plain));
  const Layout layout = Array(store).layout();
  TransferOptions options = TransferOptions::of(layout);
  options.append = true;
  const Bytes before = store.get("c/0/0").value();
  Array(store, layout, {}, options).select("0, 1").fill(77);
  CHECK(store.get("c/0/0").value().size() == before.size() + 16 + 68);
  CHECK(bytes_in(store, "c/0/0", {0, Index(before.size())}) == before);
  CHECK(numbers(Array(store).select("0, :3")) == Numbers{0, 77, 2});
}
