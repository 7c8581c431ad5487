package patch

import (
	"fmt"
	"path"
	"strings"

	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/model/trace"
)

// patchCalls reports the library's calls that act on shared or outside state, so
// that another goroutine can run between two of them. A function that only
// forwards to one of these, such as os.Create or DB.Exec, needs no edit.
func patchCalls(t *tree) {
	before := func(file string, op trace.Op, object, functions string) {
		t.link(path.Dir(file))
		for name := range strings.FieldsSeq(functions) {
			t.enter(file, name, call(op, object))
		}
	}
	system := func(file, functions string) { before(file, trace.OpSystem, "nil", functions) }
	systemRead := func(file, functions string) { before(file, trace.OpSystemRead, "nil", functions) }

	system("os/file.go", "OpenFile Mkdir Chdir Chmod Rename File.Read File.ReadAt File.ReadFrom File.WriteAt File.WriteTo File.Seek File.Chmod")
	system("os/file_posix.go", "Chown Lchown Chtimes File.Close File.Chown File.Truncate File.Sync File.Chdir")
	system("os/file_unix.go", "Truncate Remove Link Symlink")
	system("os/file_windows.go", "Truncate Remove Link Symlink")
	system("os/dir.go", "File.Readdirnames")
	system("os/root.go", `OpenRoot Root.Close Root.OpenFile Root.OpenRoot Root.Chmod Root.Mkdir Root.Chown Root.Lchown
		Root.Chtimes Root.Remove Root.RemoveAll Root.Rename Root.Link Root.Symlink`)
	systemRead("os/file.go", "Readlink")
	systemRead("os/stat.go", "Stat Lstat")
	systemRead("os/stat_unix.go", "File.Stat")
	systemRead("os/stat_windows.go", "File.Stat")
	systemRead("os/dir.go", "ReadDir File.Readdir File.ReadDir")
	systemRead("os/root.go", "Root.Stat Root.Lstat Root.Readlink")
	t.enter("os/file.go", "File.Write", fmt.Sprintf("if f == Stdout || f == Stderr { %s } else { %s }",
		call(trace.OpOutput, "nil"), call(trace.OpSystem, "nil")))

	// What these do inside depends on what other runs and processes have left on the disk.
	for _, f := range [][2]string{{"path", "MkdirAll"}, {"root", "Root.MkdirAll"}, {"tempfile", "MkdirTemp"}, {"tempfile", "CreateTemp"}} {
		t.enter("os/"+f[0]+".go", f[1], call(trace.OpSystem, "nil")+"; "+indivisible(rt.CallIndivisible, "nil"))
	}
	t.replace("sync/once.go", "Once.doSlow", "f()", indivisible(rt.CallOnceBody, "o")+"; $0")

	before("os/env.go", trace.OpCallRead, "&Args", "Getenv LookupEnv Environ") // any one address stands for the environment
	before("os/env.go", trace.OpCall, "&Args", "Setenv Unsetenv Clearenv")

	system("net/pipe.go", "pipe.Read pipe.Write pipe.Close pipe.SetDeadline pipe.SetReadDeadline pipe.SetWriteDeadline")
	before("io/pipe.go", trace.OpCall, "p", "pipe.read pipe.write pipe.closeRead pipe.closeWrite")

	system("database/sql/sql.go", `DB.PingContext DB.PrepareContext DB.ExecContext DB.QueryContext DB.BeginTx DB.Conn DB.Close DB.Stats
		Conn.PingContext Conn.PrepareContext Conn.ExecContext Conn.QueryContext Conn.BeginTx Conn.Raw Conn.Close
		Tx.PrepareContext Tx.StmtContext Tx.ExecContext Tx.QueryContext Tx.Commit Tx.Rollback
		Stmt.ExecContext Stmt.QueryContext Stmt.Close`)
	before("database/sql/sql.go", trace.OpCall, "rs", "Rows.Next Rows.NextResultSet Rows.Scan Rows.Err Rows.Close")

	t.link("log")
	t.after("log/log.go", "Logger.output", "return nil }", "; "+call(trace.OpOutput, "nil")) // unless it discards
	before("log/slog/handler.go", trace.OpOutput, "nil", "commonHandler.handle")
	before("log/slog/level.go", trace.OpCall, "v", "LevelVar.Set")

	before("crypto/tls/conn.go", trace.OpCall, "c", "Conn.Read Conn.Write Conn.Close Conn.CloseWrite")
	before("net/http/server.go", trace.OpCall, "s", "Server.Serve Server.ListenAndServe Server.Shutdown Server.Close")
	before("net/http/server.go", trace.OpCall, "mux", "ServeMux.registerErr")
	before("net/http/transport.go", trace.OpCall, "t", "Transport.roundTrip Transport.CloseIdleConnections")
	before("net/http/cookiejar/jar.go", trace.OpCall, "j", "Jar.Cookies Jar.SetCookies")

	const expvar = "expvar/expvar.go"
	before(expvar, trace.OpCallRead, "v", "Int.Value Float.Value String.Value Map.Get Map.Do")
	before(expvar, trace.OpCall, "v", "Int.Add Int.Set Float.Add Float.Set String.Set Map.Init Map.Set Map.Add Map.AddFloat Map.Delete")

	systemRead("context/context.go", "Cause")
	t.after("context/context.go", "AfterFunc", "return func() bool {", " "+call(trace.OpSystem, "nil")+";")
}

// indivisible returns the code that keeps the rest of a function free of the
// library's points, if the engine agrees.
func indivisible(ask rt.Call, object string) string {
	return fmt.Sprintf("if %s != 0 { defer %s }", call(ask, object), call(rt.CallDivisible, "nil"))
}
