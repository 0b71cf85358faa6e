package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	"github.com/pulumi/pulumi/sdk/v3/nodejs/npm"
	rpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"github.com/pulumi/pulumi/sdk/v3/python/toolchain"
)

// linkPackages makes generated SDKs dependencies of the project, for `pulumi package add`.
func (language language) linkPackages(request *rpc.LinkRequest) (*rpc.LinkResponse, error) {
	response := &rpc.LinkResponse{}
	for _, dependency := range request.Packages {
		name, err := language.link(request.Info, dependency)
		if err != nil {
			return nil, err
		}
		response.ImportInstructions += fmt.Sprintf("Import it as %s.\n", name)
	}
	return response, nil
}

func linkNode(info *rpc.ProgramInfo, dependency *rpc.LinkRequest_LinkDependency) (string, error) {
	text, err := os.ReadFile(filepath.Join(info.RootDirectory, dependency.Path, "package.json"))
	if err != nil {
		return "", err
	}
	var manifest struct{ Name string }
	if err := json.Unmarshal(text, &manifest); err != nil {
		return "", err
	}
	manager, err := npm.ResolvePackageManager(npm.AutoPackageManager, info.ProgramDirectory)
	if err != nil {
		return "", err
	}
	return manifest.Name, manager.Link(context.Background(), info.ProgramDirectory, manifest.Name, dependency.Path)
}

func linkPython(info *rpc.ProgramInfo, dependency *rpc.LinkRequest_LinkDependency) (string, error) {
	options := toolchain.PythonOptions{Root: info.RootDirectory, ProgramDir: info.ProgramDirectory, Toolchain: toolchain.Pip}
	pip, err := toolchain.ResolveToolchain(options)
	if err != nil {
		return "", err
	}
	name := "pulumi_" + dependency.Package.Name
	return name, pip.LinkPackages(context.Background(), map[string]string{name: dependency.Path})
}
