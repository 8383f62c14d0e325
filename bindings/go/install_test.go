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

// A project is a user's module, outside the checkout, that holds the README's last example.
type project struct {
	t        *testing.T
	dir      string
	expected string
}

func readmeBlocks(language string) (blocks []string) {
	pattern := regexp.MustCompile("(?s)```" + language + "\n(.*?)```")
	for _, match := range pattern.FindAllStringSubmatch(string(must(os.ReadFile("README.md"))), -1) {
		blocks = append(blocks, match[1])
	}
	return blocks
}

func newProject(t *testing.T) project {
	if testing.Short() {
		t.Skip("builds programs")
	}
	p := project{t, t.TempDir(), readmeBlocks("text")[1]}
	p.write("main.go", readmeBlocks("go")[2])
	// Go's cache does not notice a change of pkg-config's answer, but it does one of folder.
	check(os.CopyFS(filepath.Join(p.dir, "binding"), os.DirFS(".")))
	p.succeed("go mod init example && " +
		"go mod edit -require zarrplan@v0.1.0 -replace zarrplan=./binding")
	return p
}

func (p project) write(name, text string) {
	check(Dir(p.dir).Put(ctx, name, []byte(text)))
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

const aroundStatements = `package main

import ("context"; "fmt"; "zarrplan")

var ctx = context.Background()

func check(err error) { if err != nil { panic(err) } }

func main() {
%s}
`

func TestReadmeExamples(t *testing.T) {
	p, examples := newProject(t), readmeBlocks("go")
	p.write("first/main.go", fmt.Sprintf(aroundStatements, examples[0]))
	p.write("codec/main.go", examples[1])
	p.succeed("go build -o bin/ ./...")
	equal(t, "codec", p.succeed("LD_LIBRARY_PATH= bin/codec"), readmeBlocks("text")[0])
	equal(t, "planning", p.succeed("LD_LIBRARY_PATH= bin/example"), p.expected)
	_, printed, _ := strings.Cut(examples[0], "fmt.Println(cells, err) // ")
	equal(t, "first", p.succeed("LD_LIBRARY_PATH= bin/first"), printed)
}

func TestUsersOfALibrary(t *testing.T) {
	p := newProject(t)
	p.write("lib/lib.go", "package lib\nimport _ \"zarrplan\"")
	p.write("user/main.go", "package main\nimport _ \"example/lib\"")
	p.succeed("cd user && go mod init user && go mod edit -require example@v0.1.0 -replace example=..")
	const resolve = "cd user && GOPROXY=off go list -mod=mod -deps"
	p.fail(resolve, "zarrplan")

	p.succeed("cd user && cp go.mod before && go mod edit -replace zarrplan=../binding")
	p.succeed(resolve)

	p.succeed("mv user/before user/go.mod && " +
		"go mod edit -droprequire zarrplan -dropreplace zarrplan && " +
		"mkdir -p internal/zarrplan && rm binding/*_test.go && mv binding/*.go internal/zarrplan")
	p.write("lib/lib.go", "package lib\nimport _ \"example/internal/zarrplan\"")
	p.succeed(resolve)
}

func TestMissingLibrary(t *testing.T) {
	newProject(t).fail("PKG_CONFIG_PATH= PKG_CONFIG_LIBDIR=$PWD go build",
		"zarrplan.pc", "PKG_CONFIG_PATH")
}

func TestInstalledVersionDoesNotMatch(t *testing.T) {
	p := newProject(t)
	p.write("zarrplan.pc",
		"Name: zarrplan\nDescription: another\nVersion: 0\nCflags: -I${pcfiledir}\n")
	header := string(must(os.ReadFile(installedHeader())))
	for macro, value := range map[string]int{"MAJOR": 1, "MINOR": 1} {
		p.write("zarrplan.h", header+fmt.Sprintf(
			"#undef ZARRPLAN_VERSION_%s\n#define ZARRPLAN_VERSION_%[1]s %d\n", macro, value))
		p.fail("PKG_CONFIG_PATH=$PWD go build", "install zarrplan 0.2 or a later 0.x")
	}
}

// Two libraries may each bring a copy of the package, and each copy has callbacks.
const twoCopies = `package main

import ("context"; "errors"; two "example/copy"; one "zarrplan")

func init() {
	_, a := one.Open(context.Background(), &struct{ one.MemoryStore }{}, "", nil)
	_, b := two.Open(context.Background(), &struct{ two.MemoryStore }{}, "", nil)
	if !errors.Is(a, one.ErrNotFound) || !errors.Is(b, two.ErrNotFound) {
		panic(errors.Join(a, b))
	}
}
`

func TestLoadedVersionDoesNotMatch(t *testing.T) {
	p := newProject(t)
	p.write("copies.go", twoCopies)
	p.succeed("mkdir copy && cp binding/*.go copy && rm copy/*_test.go && go build -tags zarrplan_shared")
	p.write("version.txt", `const char *zarrplan_version(void) { return VERSION; }`)
	posingAs := func(version string) string {
		return `$(go env CC) -shared -fPIC -DVERSION='"` + version + `"' -x c version.txt -o v.so &&
			LD_LIBRARY_PATH=$(pkg-config --variable=libdir zarrplan) LD_PRELOAD=./v.so ./example`
	}
	equal(t, "a later release", p.succeed(posingAs("0.12.3")), p.expected)
	for _, version := range []string{"0.1.9", "1.1.0"} {
		p.fail(posingAs(version), version, "install zarrplan 0.2 or a later 0.x", "LD_LIBRARY_PATH")
	}
}
