//go:build golang

// The build tag spares the Node and Python hosts the download and the compilation of Go's generator.

package main

import (
	gogen "github.com/pulumi/pulumi/pkg/v3/codegen/go"
	"github.com/pulumi/pulumi/pkg/v3/codegen/schema"
	rpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
)

func init() {
	languages["go"] = language{
		program: gogen.GenerateProgram,
		sdk: func(pkg *schema.Package, request *rpc.GeneratePackageRequest, _ schema.ReferenceLoader) (files, error) {
			return gogen.GeneratePackage("pulumi", pkg, request.LocalDependencies)
		},
	}
}
