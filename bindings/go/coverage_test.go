package zarrplan

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// The C functions that are not bound, and why.
var leftOut = map[string]string{
	"zarrplan_plan_create":              "a plan only puts off Grid.Partition",
	"zarrplan_plan_partition":           "a plan only puts off Grid.Partition",
	"zarrplan_plan_free":                "a plan only puts off Grid.Partition",
	"zarrplan_grid_create_from_edges":   "NewDaskGrid takes the same edges",
	"zarrplan_grid_hash":                "Go's maps take no hash function",
	"zarrplan_grid_is_regular":          "Grid.ChunkShape tells",
	"zarrplan_grid_cell_counts":         "the counts of Grid.EdgeRuns add up to it",
	"zarrplan_grid_axis_chunks":         "Grid.EdgeRuns and Grid.ChunkSpec tell the same",
	"zarrplan_grid_box_count":           "it is the row count of a hyperslab",
	"zarrplan_grid_box_chunks":          "they are the rows of a hyperslab",
	"zarrplan_array_select_text":        "Dataset.View takes the result of Transform.SelectText",
	"zarrplan_array_slice":              "Dataset.View takes the result of Transform.Hyperslab",
	"zarrplan_array_from_layout":        "a Dataset's metadata is always in its store",
	"zarrplan_array_is_same":            "only Copy needs to know, and it checks",
	"zarrplan_store_attribute_text":     "package json decodes a string",
	"zarrplan_store_set_attribute_text": "package json encodes a string",
	"zarrplan_store_location":           "whoever made a Store knows where it is",
	"zarrplan_store_with_locks_of":      "equal Stores share one handle, and so its locks",
	"zarrplan_layout_gather":            "it needs every decoded chunk in memory, which a Store does not lend",
	"zarrplan_layout_scatter":           "it needs every decoded chunk in memory, which a Store does not lend",
}

// The library's own threads run the steps of a transfer, and call Go from there.
var leftOutFamily = regexp.MustCompile(`^zarrplan_(read_|write_|jobs_|array_(read|write)_jobs)`)

var (
	lineComment = regexp.MustCompile(`//.*`)
	cFunction   = regexp.MustCompile(`\b(zarrplan_\w+)\(`)
)

func functionsIn(paths ...string) map[string]bool {
	found := map[string]bool{}
	for _, path := range paths {
		if strings.HasSuffix(path, "_test.go") {
			continue
		}
		code := lineComment.ReplaceAllString(string(must(os.ReadFile(path))), "")
		for _, match := range cFunction.FindAllStringSubmatch(code, -1) {
			found[match[1]] = true
		}
	}
	return found
}

func installedHeader() string {
	folder := must(exec.Command("pkg-config", "--variable=includedir", "zarrplan").Output())
	return filepath.Join(strings.TrimSpace(string(folder)), "zarrplan.h")
}

func TestEveryFunctionIsBoundOrLeftOut(t *testing.T) {
	declared, called := functionsIn(installedHeader()), functionsIn(must(filepath.Glob("*.go"))...)
	for name := range declared {
		if !called[name] && leftOut[name] == "" && !leftOutFamily.MatchString(name) {
			t.Errorf("%s is neither bound nor listed in leftOut", name)
		}
	}
	for name := range leftOut {
		if called[name] || !declared[name] {
			t.Errorf("%s is listed in leftOut, but is bound or not in the header", name)
		}
	}
}
