#cloud-config
ssh_authorized_keys:
  - ssh-ed25519 AAAA... you@example
