package zarrplan

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"testing"
)

func v2Store(compressor string, chunk []byte) *MemoryStore {
	store := new(MemoryStore)
	check(store.Put(ctx, ".zarray", fmt.Appendf(nil, `{"zarr_format": 2, "shape": [8], "chunks": [8],
		"dtype": "|u1", "order": "C", "fill_value": 0, "filters": null, "compressor": %s}`, compressor)))
	check(store.Put(ctx, "0", chunk))
	return store
}

// The text "zarrplan", as Python's standard library encodes it.
var encodings = map[string]string{
	`{"id": "gzip", "level": 9}`:         "1f8b0800000000000203ab4a2c2a2ac849cc0300648e954c08000000",
	`{"id": "zlib"}`:                     "789cab4a2c2a2ac849cc03000f99036b",
	`{"id": "crc32"}`:                    "648e954c7a617272706c616e",
	`{"id": "crc32", "location": "end"}`: "7a617272706c616e648e954c",
	`{"id": "adler32"}`:                  "6b03990f7a617272706c616e",
	`{"id": "bz2", "level": 9}`: "425a68393141592653592d96fa1000000381802005501020" +
		"002218683004587230bb9229c284816cb7d080",
}

func TestStandardCodecs(t *testing.T) {
	for compressor, encoded := range encodings {
		chunk := must(hex.DecodeString(encoded))
		d := open(v2Store(compressor, chunk))
		equal(t, compressor, string(must(Read[byte](ctx, d))), "zarrplan")
		check(Write(ctx, d, []byte("Z"), Index(0)))
		equal(t, compressor, string(must(Read[byte](ctx, d, Range(0, 4)))), "Zarr")
		chunk[len(chunk)-2] ^= 1
		failsWith(t, errOf(Read[byte](ctx, open(v2Store(compressor, chunk)))), ErrParse, `"0"`)
	}
}

// unchanged is a codec whose bytes are stored as they are.
var unchanged = Codec{
	func(_, src []byte) ([]byte, error) { return src, nil },
	func(src []byte) ([]byte, error) { return bytes.Clone(src), nil },
}

func only(name string, codec Codec) Codecs {
	return Codecs{name: func([]byte) (Codec, error) { return codec, nil }}
}

func TestChunksOfAnotherSize(t *testing.T) {
	for _, size := range []int{0, 7, 9, 1 << 16} {
		store := v2Store(`{"id": "zlib"}`, make([]byte, size))
		d := must(Open(ctx, store, "", &Options{Codecs: only("zlib", unchanged)}))
		failsWith(t, errOf(Read[byte](ctx, d)), ErrParse, "bytes, not 8")
		failsWith(t, Write(ctx, d, []byte{1}, Index(0)), ErrParse, "bytes, not 8")
	}
}

func TestIncompleteCodecs(t *testing.T) {
	store := v2Store(`{"id": "own"}`, []byte("zarrplan"))
	failsWith(t, errOf(Open(ctx, store, "", &Options{Codecs: only("own", Codec{})})), ErrInvalidArgument, "Decode")
	d := must(Open(ctx, store, "", &Options{Codecs: only("own", Codec{Decode: func(dst, src []byte) ([]byte, error) {
		return dst[:copy(dst, src)], nil
	}})}))
	equal(t, "cells", string(must(Read[byte](ctx, d))), "zarrplan")
	failsWith(t, Write(ctx, d, make([]byte, 8)), ErrUnsupported, "own", "only decodes")
}

func TestOwnCodec(t *testing.T) {
	store := v2Store(`{"id": "xor", "key": 32}`, []byte("ZARRPLAN"))
	failsWith(t, errOf(Open(ctx, store, "", nil)), ErrUnsupported, `"xor"`, "Options.Codecs")

	unwilling := errors.New("unwilling")
	xor := func(configuration []byte) (Codec, error) {
		var settings struct{ Key byte }
		flip := func(src []byte) ([]byte, error) {
			if bytes.Contains(src, []byte("!")) {
				return nil, unwilling
			}
			return bytes.Map(func(r rune) rune { return r ^ rune(settings.Key) }, src), nil
		}
		return Codec{Encode: flip, Decode: func(_, src []byte) ([]byte, error) { return flip(src) }},
			json.Unmarshal(configuration, &settings)
	}
	options := &Options{Codecs: Codecs{"xor": xor}}
	d := must(Open(ctx, store, "", options))
	check(Write(ctx, d, []byte("c"), Index(4)))
	failsWith(t, Write(ctx, d, []byte("!"), Index(0)), unwilling, "xor", `"0"`)
	equal(t, "cells", string(must(Read[byte](ctx, d))), "zarrclan")
	equal(t, "stored", string(must(store.Get(ctx, "0"))), "ZARRCLAN")

	failsWith(t, errOf(Open(ctx, v2Store(`{"id": "xor", "key": 999}`, nil), "", options)),
		ErrParse, "xor", "999")
	failsWith(t, errOf(Open(ctx, v2Store(`{"id": "crc32", "location": "up"}`, nil), "", nil)),
		ErrParse, "crc32", "up")
}
