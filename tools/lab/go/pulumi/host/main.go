// A language host for a Pulumi that was built from its Go modules.
//
// The newest Node and Python hosts in those modules are from v3.68.0. They run programs but cannot generate or link code,
// which `pulumi import` and `pulumi package` need. This program answers those calls with the CLI's own libraries
// and relays every other call to the old host, which lies beside it under its own name plus "-v3.68.0".
// Those modules have no host for Go, so for Go this program only generates code.
package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/common/util/rpcutil"
	"github.com/pulumi/pulumi/sdk/v3/go/common/workspace"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/emptypb"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func main() {
	self := must(os.Executable())
	name := strings.TrimPrefix(filepath.Base(self), "pulumi-language-")
	language := languages[name]

	go exitWithParent(os.Getppid())

	if name == "go" {
		serve(language, func(call grpc.ServerStream, method string) error {
			// The CLI asks every host for its version. An Empty reads as no version.
			if method == "/pulumirpc.LanguageRuntime/GetPluginInfo" {
				return answer(call, func(empty *emptypb.Empty) (*emptypb.Empty, error) { return empty, nil })
			}
			return status.Errorf(codes.Unimplemented, "the lab's Go host only generates code, and has no %s", method)
		})
		select {}
	}

	// The old host must die with us, and the kernel ties that signal to the thread that started it.
	runtime.LockOSThread()
	old := exec.Command(self+"-v3.68.0", append(runtimeFlags(language.options), os.Args[1:]...)...)
	old.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	old.Stderr = os.Stderr
	stdout := bufio.NewReader(must(old.StdoutPipe()))
	if err := old.Start(); err != nil {
		log.Fatal(err)
	}
	port := strings.TrimSpace(must(stdout.ReadString('\n')))
	plaintext := grpc.WithTransportCredentials(insecure.NewCredentials())
	upstream := must(grpc.NewClient("127.0.0.1:"+port, plaintext, rpcutil.GrpcChannelOptions()))

	serve(language, func(call grpc.ServerStream, method string) error { return relay(call, upstream, method) })

	io.Copy(os.Stdout, stdout)
	old.Wait()
	os.Exit(old.ProcessState.ExitCode())
}

// serve starts to answer the CLI, and prints the port. The calls that generate or link no code go to `other`.
func serve(language language, other func(grpc.ServerStream, string) error) {
	server := grpc.NewServer(grpc.MaxRecvMsgSize(400<<20), grpc.UnknownServiceHandler(func(_ any, call grpc.ServerStream) error {
		switch method, _ := grpc.MethodFromServerStream(call); method {
		case "/pulumirpc.LanguageRuntime/GenerateProgram":
			return answer(call, language.generateProgram)
		case "/pulumirpc.LanguageRuntime/GeneratePackage":
			return answer(call, language.generatePackage)
		case "/pulumirpc.LanguageRuntime/Link":
			return answer(call, language.linkPackages)
		default:
			return other(call, method)
		}
	}))
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	go server.Serve(listener)
	fmt.Println(listener.Addr().(*net.TCPAddr).Port)
}

// exitWithParent ends the hosts and the program once the CLI is killed. The old host would linger for five minutes.
func exitWithParent(parent int) {
	for os.Getppid() == parent {
		time.Sleep(200 * time.Millisecond)
	}
	// The CLI gives each plugin a process group of its own.
	syscall.Kill(-os.Getpid(), syscall.SIGKILL)
	os.Exit(1)
}

// runtimeFlags gives the old host the project's runtime options. It reads them from flags, which the CLI no longer sets.
func runtimeFlags(known []string) []string {
	path, err := workspace.DetectProjectPathFrom(must(os.Getwd()))
	if err != nil || path == "" {
		return nil
	}
	flags := []string{"-root=" + filepath.Dir(path)}
	options := must(workspace.LoadProject(path)).Runtime.Options()
	for _, name := range known {
		if value, set := options[name]; set {
			flags = append(flags, fmt.Sprintf("-%s=%v", name, value))
		}
	}
	return flags
}

func answer[Request, Response any](call grpc.ServerStream, handle func(*Request) (*Response, error)) error {
	var request Request
	if err := call.RecvMsg(&request); err != nil {
		return err
	}
	response, err := handle(&request)
	if err != nil {
		return err
	}
	return call.SendMsg(response)
}

// relay passes on one request and its replies. An Empty keeps the fields it does not know, so it can carry any message.
func relay(call grpc.ServerStream, upstream *grpc.ClientConn, method string) error {
	var message emptypb.Empty
	if err := call.RecvMsg(&message); err != nil {
		return err
	}
	onward, err := upstream.NewStream(call.Context(), &grpc.StreamDesc{ServerStreams: true}, method)
	if err != nil {
		return err
	}
	// If the send fails, RecvMsg gives the reason.
	onward.SendMsg(&message)
	for {
		if err := onward.RecvMsg(&message); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if err := call.SendMsg(&message); err != nil {
			return err
		}
	}
}
