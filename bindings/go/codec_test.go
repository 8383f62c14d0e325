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
		if err := Write(ctx, d, []byte("Z"), Index(0)); d.chains[0][0].name == "bz2" {
			failsWith(t, err, ErrUnsupported, "bz2")
		} else {
			equal(t, compressor, string(must(Read[byte](ctx, d, Range(0, 4)))), "Zarr")
		}
		chunk[len(chunk)-2] ^= 1
		failsWith(t, errOf(Read[byte](ctx, open(v2Store(compressor, chunk)))), ErrParse, `"0"`)
	}
}

func TestChunksOfAnotherSize(t *testing.T) {
	for _, name := range []string{"gzip", "zlib", "crc32c"} {
		codec := must(standardCodecs(noLimit)[name]([]byte("{}")))
		for _, size := range []int{0, 7, 9, 1 << 16} {
			d := open(v2Store(`{"id": "`+name+`"}`, must(codec.Encode(make([]byte, size)))))
			failsWith(t, errOf(Read[byte](ctx, d)), ErrParse, "0")
			failsWith(t, Write(ctx, d, []byte{1}, Index(0)), ErrParse, "0")
		}
	}
}

func TestExpansionIsBounded(t *testing.T) {
	codec := must(standardCodecs(1000)["gzip"]([]byte("{}")))
	equal(t, "size", len(must(codec.Decode(nil, must(codec.Encode(make([]byte, 1000)))))), 1000)
	failsWith(t, errOf(codec.Decode(nil, must(codec.Encode(make([]byte, 1001))))), ErrLimit)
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
