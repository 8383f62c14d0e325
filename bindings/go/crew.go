package zarrplan

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"sync/atomic"
)

// A job is one read or write under way.
type job struct {
	*Dataset
	ctx     context.Context
	request []byte
	crew    *crew // nil until there are two things to do at once
}

// A crew is the goroutines of one job. It has a fixed number of seats, and a goroutine works only
// while it holds one. None ever waits for a seat, so nested loops cannot deadlock.
type crew struct {
	freeSeats atomic.Int64
	cancel    context.CancelFunc
	failure   atomic.Pointer[error] // the first
	panicked  atomic.Pointer[error]
}

var errAbandoned = errors.New("zarrplan: a store or codec ended its goroutine")

func (c *crew) fail(err error) {
	c.failure.CompareAndSwap(nil, &err)
	c.cancel()
}

func (c *crew) takeSeat() bool {
	for free := c.freeSeats.Load(); free > 0; free = c.freeSeats.Load() {
		if c.freeSeats.CompareAndSwap(free, free-1) {
			return true
		}
	}
	return false
}

// each runs task for every number below count, until one fails. When it returns, even by a panic,
// none is still running: they use the library's handles and the caller's slice.
func (j job) each(count int64, task func(job, int64) error) error {
	if j.crew == nil {
		j.crew = new(crew)
		j.crew.freeSeats.Store(int64(j.concurrency) - 1)
		j.ctx, j.crew.cancel = context.WithCancel(j.ctx)
		defer func() {
			j.crew.cancel()
			if value := j.crew.panicked.Load(); value != nil {
				panic(*value)
			}
		}()
	}
	(&loop{job: j, count: count, task: task, finished: make(chan struct{})}).lead()
	if err := j.crew.failure.Load(); err != nil {
		return *err
	}
	return nil
}

// A loop is one call of each. Its leader is the calling goroutine, which lends out its seat while
// it waits for helpers, and takes over that of the last.
type loop struct {
	job           job
	count         int64
	task          func(job, int64) error
	next, helpers atomic.Int64 // helpers is one less once the leader waits
	finished      chan struct{}
}

func (l *loop) lead() {
	defer func() {
		if l.helpers.Add(-1) >= 0 {
			l.job.crew.freeSeats.Add(1)
			<-l.finished
		}
	}()
	l.work()
}

func (l *loop) help() {
	defer func() {
		if value := recover(); value != nil {
			err := fmt.Errorf("%v\n\n%s", value, debug.Stack())
			l.job.crew.panicked.CompareAndSwap(nil, &err)
		}
		if l.helpers.Add(-1) >= 0 {
			l.job.crew.freeSeats.Add(1)
		} else {
			close(l.finished)
		}
	}()
	l.work()
}

func (l *loop) work() {
	crew, err := l.job.crew, errAbandoned
	defer func() {
		if err != nil {
			crew.fail(err)
		}
	}()
	err = l.takeTasks()
}

func (l *loop) takeTasks() error {
	for number := l.next.Add(1) - 1; number < l.count; number = l.next.Add(1) - 1 {
		if number+1 < l.count && l.job.crew.takeSeat() {
			l.helpers.Add(1)
			go l.help()
		}
		if err := l.task(l.job, number); err != nil {
			return err
		}
	}
	return nil
}
