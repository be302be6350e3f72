apiVersion: v2
name: vmafd
description: Scores video quality for many encoders at once, on GPUs
type: application
version: 0.1.0
appVersion: 0.1.0
# For the preStop hook that sleeps.
kubeVersion: ">=1.30.0-0"
