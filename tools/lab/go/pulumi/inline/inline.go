// Package inline runs a Go program through the Automation API, since the lab cannot build Pulumi's host for Go.
package inline

import (
	"context"
	"log"
	"os"

	"github.com/pulumi/pulumi/sdk/v3/go/auto"
	"github.com/pulumi/pulumi/sdk/v3/go/auto/optup"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	// Keeps in go.mod what examples/go needs.
	_ "github.com/pulumi/pulumi/sdk/v3/go/pulumi/config"
)

// Up takes the place of pulumi.Run. It updates the stack "dev" of the project in the working directory.
func Up(program pulumi.RunFunc) {
	ctx := context.Background()
	stack, err := auto.SelectStackLocalSource(ctx, "dev", ".", auto.Program(program))
	if err == nil {
		_, err = stack.Up(ctx, optup.ProgressStreams(os.Stdout))
	}
	if err != nil {
		log.Fatal(err)
	}
}
