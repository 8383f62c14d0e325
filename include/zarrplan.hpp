// zarrplan for C++17: reads and writes Zarr arrays, or only finds the chunks that a selection
// touches and the cells of each.
//
// zarrplan.h documents the behaviour; this header adds types, ownership, exceptions and ranges.
//
// Arrays, groups, grids, layouts, transforms, partitions, tables, rows, columns, copiers, shards,
// reads and writes are immutable values. They are cheap to copy, may be shared between threads, and
// keep alive whatever they need, so each may outlive the object that it came from. Spans and
// buffers only pass arguments. A failure of the library throws zarrplan::Error.
#ifndef ZARRPLAN_HPP
#define ZARRPLAN_HPP

// First, since it says which standard the others need.
#include "zarrplan/error.hpp"

#include "zarrplan/appender.hpp"
#include "zarrplan/array.hpp"
#include "zarrplan/bytes.hpp"
#include "zarrplan/codec.hpp"
#include "zarrplan/copier.hpp"
#include "zarrplan/directory.hpp"
#include "zarrplan/element.hpp"
#include "zarrplan/grid.hpp"
#include "zarrplan/group.hpp"
#include "zarrplan/layout.hpp"
#include "zarrplan/partition.hpp"
#include "zarrplan/projection.hpp"
#include "zarrplan/read.hpp"
#include "zarrplan/rows.hpp"
#include "zarrplan/selector.hpp"
#include "zarrplan/shard.hpp"
#include "zarrplan/span.hpp"
#include "zarrplan/steps.hpp"
#include "zarrplan/store.hpp"
#include "zarrplan/transfer.hpp"
#include "zarrplan/transform.hpp"
#include "zarrplan/write.hpp"

#endif  // ZARRPLAN_HPP
