package main

import (
	"example.com/pulumi-baremetal/sdk/go/baremetal/ironic"
	"example.com/pulumi-baremetal/sdk/go/baremetal/libvirt"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/config"
)

func main() {
	pulumi.Run(func(ctx *pulumi.Context) error {
		// For a real machine, give Bmc, with its address, username and password, in place of Driver.
		node, err := ironic.NewNode(ctx, "master-0", &ironic.NodeArgs{
			Driver:     pulumi.String("fake-hardware"),
			Ports:      ironic.NodePortArray{ironic.NodePortArgs{Address: pulumi.String("52:54:00:aa:b0:01")}},
			Properties: pulumi.Map{"cpu_arch": pulumi.String("x86_64")},
		})
		if err != nil {
			return err
		}
		deployment, err := ironic.NewDeployment(ctx, "master-0", &ironic.DeploymentArgs{
			Node: node.ID(),
			Image: ironic.ImageArgs{
				Source:   pulumi.String("http://images.example/debian-13.qcow2"),
				Checksum: pulumi.String("http://images.example/SHA256SUMS"),
			},
			UserData: pulumi.String("#cloud-config\nhostname: master-0\n"),
		})
		if err != nil {
			return err
		}

		pool, err := libvirt.NewPool(ctx, "guests", &libvirt.PoolArgs{Path: pulumi.String(config.Require(ctx, "poolPath"))})
		if err != nil {
			return err
		}
		disk, err := libvirt.NewVolume(ctx, "vm-0.qcow2", &libvirt.VolumeArgs{Pool: pool.Name, Size: pulumi.String("20GiB")})
		if err != nil {
			return err
		}
		guest, err := libvirt.NewDomain(ctx, "vm-0", &libvirt.DomainArgs{
			Memory: pulumi.String("256MiB"),
			Vcpus:  pulumi.Int(1),
			Disks:  libvirt.DiskArray{libvirt.DiskArgs{Volume: disk.ID()}},
		})
		if err != nil {
			return err
		}

		ctx.Export("state", deployment.CurrentProvisionState)
		ctx.Export("guestUuid", guest.Uuid)
		return nil
	})
}
