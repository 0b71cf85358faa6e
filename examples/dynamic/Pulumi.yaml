name: dynamic
description: A machine through Pulumi's dynamic host, which needs no plugin
runtime: nodejs
