package zarrplan

import (
	"path"
	"testing"
)

var benchmarkLayouts = []struct{ name, chunkShape, codecs string }{
	{"chunks", "[32, 32, 16]", bytesCodec},
	{"shards", "[128, 128, 64]", sharding("[32, 32, 16]", bytesCodec)},
}

// volume is an array of 512 x 512 x 64, uncompressed.
func volume(store WritableStore, chunkShape, codecs string) *Dataset {
	check(store.Put(ctx, "zarr.json", typed(`"int32"`, "-1", "[512, 512, 64]", chunkShape, codecs)))
	d := open(store)
	check(Write(ctx, d, counting(512*512*64)))
	return d
}

func BenchmarkOneCell(b *testing.B) {
	for _, layout := range benchmarkLayouts {
		d := volume(new(MemoryStore), layout.chunkShape, layout.codecs)
		b.Run(layout.name, func(b *testing.B) {
			b.ReportAllocs()
			for i := range int64(b.N) {
				x, y, z := i*37%512, i*101%512, i%64
				if cell := must(ReadCell[int32](ctx, d, x, y, z)); int64(cell) != (x*512+y)*64+z {
					b.Fatalf("cell %d, %d, %d is %d", x, y, z, cell)
				}
			}
		})
	}
}

func BenchmarkBox(b *testing.B) {
	box, cells := []Selector{Range(50, 450), Range(50, 450)}, counting(400*400*64)
	for _, layout := range benchmarkLayouts {
		stores := map[string]WritableStore{"memory": new(MemoryStore), "folder": Dir(b.TempDir())}
		for _, name := range []string{"memory", "folder"} {
			d := volume(stores[name], layout.chunkShape, layout.codecs)
			run := func(verb string, transfer func() error) {
				b.Run(path.Join(verb, layout.name, name), func(b *testing.B) {
					b.SetBytes(int64(byteSize(cells)))
					for range b.N {
						check(transfer())
					}
				})
			}
			run("read", func() error { return ReadInto(ctx, d, cells, box...) })
			run("write", func() error { return Write(ctx, d, cells, box...) })
		}
	}
}
