//go:build linux

package zarrplan

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// A project is a user's module that holds the README's example.
type project struct {
	t        *testing.T
	dir      string
	expected string
}

func newProject(t *testing.T) project {
	if testing.Short() {
		t.Skip("builds programs")
	}
	readme := string(must(os.ReadFile("README.md")))
	block := func(language string) string {
		return regexp.MustCompile("(?s)```" + language + "\n(.*?)```").FindStringSubmatch(readme)[1]
	}
	p := project{t, t.TempDir(), block("text")}
	p.write("main.go", block("go"))
	// Go's cache does not notice a change of pkg-config's answer, but it does one of folder.
	check(os.CopyFS(filepath.Join(p.dir, "binding"), os.DirFS(".")))
	p.succeed("go mod init example && " +
		"go mod edit -require zarrplan@v0.1.0 -replace zarrplan=./binding")
	return p
}

func (p project) write(name, text string) {
	check(os.WriteFile(filepath.Join(p.dir, name), []byte(text), 0o644))
}

func (p project) run(script string) (string, error) {
	command := exec.Command("sh", "-c", script)
	command.Dir = p.dir
	output, err := command.CombinedOutput()
	return string(output), err
}

func (p project) succeed(script string) string {
	p.t.Helper()
	output, err := p.run(script)
	if err != nil {
		p.t.Fatalf("%s: %v\n%s", script, err, output)
	}
	return output
}

func (p project) fail(script string, messages ...string) {
	p.t.Helper()
	output, err := p.run(script)
	for _, message := range messages {
		if err == nil || !strings.Contains(output, message) {
			p.t.Errorf("%s should fail with %q, but gave %v:\n%s", script, message, err, output)
		}
	}
}

func TestReadmeExample(t *testing.T) {
	p := newProject(t)
	equal(t, "output", p.succeed("go build && LD_LIBRARY_PATH= ./example"), p.expected)
}

func TestMissingLibrary(t *testing.T) {
	newProject(t).fail("PKG_CONFIG_PATH= PKG_CONFIG_LIBDIR=$PWD go build",
		"zarrplan.pc", "PKG_CONFIG_PATH")
}

func TestInstalledVersionDoesNotMatch(t *testing.T) {
	p := newProject(t)
	p.write("zarrplan.pc",
		"Name: zarrplan\nDescription: another\nVersion: 0\nCflags: -I${pcfiledir}\n")
	include := strings.TrimSpace(p.succeed("pkg-config --variable=includedir zarrplan"))
	header := string(must(os.ReadFile(filepath.Join(include, "zarrplan.h"))))
	for macro, value := range map[string]int{"MAJOR": 1, "MINOR": 0} {
		p.write("zarrplan.h", header+fmt.Sprintf(
			"#undef ZARRPLAN_VERSION_%s\n#define ZARRPLAN_VERSION_%[1]s %d\n", macro, value))
		p.fail("PKG_CONFIG_PATH=$PWD go build", "install zarrplan 0.1 or a later 0.x")
	}
}

func TestLoadedVersionDoesNotMatch(t *testing.T) {
	p := newProject(t)
	p.succeed("go build -tags zarrplan_shared")
	p.write("version.txt", `const char *zarrplan_version(void) { return VERSION; }`)
	posingAs := func(version string) string {
		return `$(go env CC) -shared -fPIC -DVERSION='"` + version + `"' -x c version.txt -o v.so &&
			LD_LIBRARY_PATH=$(pkg-config --variable=libdir zarrplan) LD_PRELOAD=./v.so ./example`
	}
	equal(t, "a later release", p.succeed(posingAs("0.12.3")), p.expected)
	for _, version := range []string{"0.0.9", "1.1.0"} {
		p.fail(posingAs(version), version, "install zarrplan 0.1 or a later 0.x", "LD_LIBRARY_PATH")
	}
}
