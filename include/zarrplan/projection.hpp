// A row as a chunk and two transforms.
#ifndef ZARRPLAN_PROJECTION_HPP
#define ZARRPLAN_PROJECTION_HPP

#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "rows.hpp"

namespace zarrplan {

/// A row as TensorStore and zarr-indexing give it.
struct Projection {
  std::vector<Index> chunk;
  ChunkSpec spec;
  Coverage coverage;
  /// From the row's cells to coordinates in the chunk, and to request coordinates.
  Transform to_chunk, to_request;
};

inline Projection project(const Row& row) {
  const std::unique_ptr<zarrplan_projection, void (*)(zarrplan_projection*)> projection(
      detail::get<zarrplan_projection*>(zarrplan_partition_projection, row.partition().handle(),
                                        row.number()),
      zarrplan_projection_free);
  std::vector<Index> chunk(row.partition().storage_rank());
  ChunkSpec spec{chunk, chunk, chunk};
  detail::call(zarrplan_projection_chunk, projection.get(), chunk.size(), chunk.data(),
               spec.start.data(), spec.data_shape.data(), spec.codec_shape.data());
  const auto coverage = detail::get<std::uint8_t>(zarrplan_projection_coverage, projection.get());
  zarrplan_transform *local = nullptr, *request = nullptr;
  detail::call(zarrplan_projection_transforms, projection.get(), &local, &request);
  const auto both = detail::own_both(local, request);
  return {std::move(chunk), std::move(spec), Coverage{coverage}, both.first, both.second};
}

}  // namespace zarrplan

#endif  // ZARRPLAN_PROJECTION_HPP
