package zarrplan

import (
	"fmt"
	"strings"
	"testing"
)

func TestOneCellIsWhatATransferGives(t *testing.T) {
	transposed := `{"name": "transpose", "configuration": {"order": [1, 0]}}, `
	sharded := sharding("[2, 3]", transposed+codecLists["big-endian"])
	for _, codecs := range []string{
		bytesCodec, transposed + codecLists["big-endian"], sharded, transposed + sharding("[3, 2]", bytesCodec),
		strings.Replace(sharded, `"index_codecs"`, `"index_location": "start", "index_codecs"`, 1),
	} {
		store := square(codecs)
		d, log := logged(store, Options{})
		check(store.Delete(ctx, "c/1/1"))
		check(WriteTargets(ctx, d, []int32{-1}, Target{must(d.Select(NumPy, Range(0, 2))), 0, ints{0, 0}}))
		for _, cell := range cells(ints{12, 12}) {
			*log = nil
			want := must(Read[int32](ctx, d, Range(cell[0], cell[0]+1), Index(cell[1])))
			requests := len(*log)
			equal(t, fmt.Sprint(cell), must(Read[int32](ctx, d, Index(cell[0]-12), Index(cell[1]))), want)
			equal(t, "requests", (*log)[requests:], (*log)[:requests])
		}
		failsWith(t, errOf(ReadCell[int32](ctx, d, 12, 0)), ErrOutOfBounds, "12")
		failsWith(t, errOf(ReadCell[int32](ctx, d, -13, 0)), ErrOutOfBounds, "-13")
	}
}

func TestOneCellOfABadSlot(t *testing.T) {
	metadata := v3("[4]", "[4]", sharding("[4]", bytesCodec))
	_, shard := firstShard(metadata)
	for _, r := range []ByteRange{{0, 3}, {1, 4}, {100, 4}} {
		store := storeOf(metadata)
		check(store.Put(ctx, "c/0", append([]byte("text"), must(shard.EncodeIndex([]ByteRange{r}))...)))
		failsWith(t, errOf(ReadCell[byte](ctx, open(store), 3)), ErrParse, "c/0")
	}
}
