package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/pulumi/pulumi/pkg/v3/codegen/hcl2/syntax"
	"github.com/pulumi/pulumi/pkg/v3/codegen/nodejs"
	"github.com/pulumi/pulumi/pkg/v3/codegen/pcl"
	"github.com/pulumi/pulumi/pkg/v3/codegen/python"
	"github.com/pulumi/pulumi/pkg/v3/codegen/schema"
	"github.com/pulumi/pulumi/pkg/v3/resource/plugin"
	rpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
)

type files = map[string][]byte

// A language has the runtime options that its old host knows, and Pulumi's own generators.
type language struct {
	options []string
	program func(*pcl.Program) (files, hcl.Diagnostics, error)
	sdk     func(*schema.Package, *rpc.GeneratePackageRequest, schema.ReferenceLoader) (files, error)
	link    func(*rpc.ProgramInfo, *rpc.LinkRequest_LinkDependency) (string, error)
}

var languages = map[string]language{
	"nodejs": {
		[]string{"typescript", "tsconfig", "nodeargs"},
		nodejs.GenerateProgram,
		func(pkg *schema.Package, request *rpc.GeneratePackageRequest, loader schema.ReferenceLoader) (files, error) {
			return nodejs.GeneratePackage("pulumi", pkg, request.ExtraFiles, request.LocalDependencies, request.Local, loader)
		},
		linkNode,
	},
	"python": {
		[]string{"virtualenv"},
		python.GenerateProgram,
		func(pkg *schema.Package, request *rpc.GeneratePackageRequest, loader schema.ReferenceLoader) (files, error) {
			return python.GeneratePackage("pulumi", pkg, request.ExtraFiles, loader)
		},
		linkPython,
	},
}

func (language language) generateProgram(request *rpc.GenerateProgramRequest) (*rpc.GenerateProgramResponse, error) {
	loader, err := schema.NewLoaderClient(request.LoaderTarget)
	if err != nil {
		return nil, err
	}
	defer loader.Close()

	parser := syntax.NewParser()
	for name, text := range request.Source {
		if err := parser.ParseFile(strings.NewReader(text), name); err != nil {
			return nil, err
		}
	}
	var options []pcl.BindOption
	if !request.Strict {
		options = pcl.NonStrictBindOptions()
	}
	program, binding, err := pcl.BindProgram(parser.Files, schema.NewCachedLoader(loader), options...)
	if err != nil {
		return nil, err
	}
	diagnostics := parser.Diagnostics.Extend(binding)
	if diagnostics.HasErrors() {
		return nil, diagnostics
	}
	source, generating, err := language.program(program)
	reported := plugin.HclDiagnosticsToRPCDiagnostics(diagnostics.Extend(generating))
	return &rpc.GenerateProgramResponse{Source: source, Diagnostics: reported}, err
}

func (language language) generatePackage(request *rpc.GeneratePackageRequest) (*rpc.GeneratePackageResponse, error) {
	loader, err := schema.NewLoaderClient(request.LoaderTarget)
	if err != nil {
		return nil, err
	}
	defer loader.Close()

	var spec schema.PackageSpec
	if err := json.Unmarshal([]byte(request.Schema), &spec); err != nil {
		return nil, err
	}
	pkg, diagnostics, err := schema.BindSpec(spec, loader, schema.ValidationOptions{})
	response := &rpc.GeneratePackageResponse{Diagnostics: plugin.HclDiagnosticsToRPCDiagnostics(diagnostics)}
	if err != nil || diagnostics.HasErrors() {
		return response, err
	}
	sdk, err := language.sdk(pkg, request, loader)
	if err != nil {
		return nil, err
	}
	for name, content := range sdk {
		path := filepath.Join(request.Directory, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return nil, err
		}
		if err := os.WriteFile(path, content, 0o644); err != nil {
			return nil, err
		}
	}
	return response, nil
}
