// A read or a write as steps for the caller's own threads.
#ifndef ZARRPLAN_STEPS_HPP
#define ZARRPLAN_STEPS_HPP

#include <memory>
#include <string>
#include <utility>

#include "place.hpp"

namespace zarrplan {

namespace detail {

class Steps {
 public:
  // No moves, so that every object stays usable.
  Steps(const Steps&) = default;
  Steps& operator=(const Steps&) = default;

  Index size() const noexcept { return zarrplan_jobs_count(jobs_.get()); }
  /// Runs them all on this thread.
  void run_all() const {
    for (Index number = 0; number < size(); ++number) run_one(number);
  }

 protected:
  Steps() = default;
  Steps(std::shared_ptr<const LongCall> owner, zarrplan_jobs* jobs)
      : owner_(std::move(owner)), jobs_(jobs, zarrplan_jobs_free) {}

  void run_one(Index number) const {
    require_index("step", number, size());
    owner_->call.run([&] { call(zarrplan_jobs_run, jobs_.get(), number); }, true);
  }

  std::shared_ptr<const LongCall> owner_;
  std::shared_ptr<const zarrplan_jobs> jobs_;
};

}  // namespace detail

/// The work of a read, as a step for each stored object. They may run in any order and on any
/// thread. The request buffer must live until each has run.
class ReadSteps : public detail::Steps {
 public:
  /// Fetches and decodes what is wanted of one object. It returns the steps that follow from it,
  /// and there are none.
  ReadSteps run(Index number) const {
    run_one(number);
    return {};
  }

 private:
  friend class Array;
  ReadSteps() {}
  ReadSteps(std::shared_ptr<const detail::LongCall> owner, zarrplan_jobs* jobs)
      : Steps(std::move(owner), jobs) {}
};

/// The same for a write.
class WriteSteps : public detail::Steps {
 public:
  std::string key(Index number) const {
    detail::require_index("step", number, size());
    return detail::text(zarrplan_jobs_key, jobs_.get(), number);
  }
  /// Gets the object if need be, changes it, and puts it, or erases it if it is all fill value.
  void run(Index number) const { run_one(number); }

 private:
  friend class Array;
  WriteSteps(std::shared_ptr<const detail::LongCall> owner, zarrplan_jobs* jobs)
      : Steps(std::move(owner), jobs) {}
};

}  // namespace zarrplan

#endif  // ZARRPLAN_STEPS_HPP
