# Build and push the image of examples/docker, name it below, and run:
#
#   kubectl create secret generic mcplug \
#     --from-literal MCPLUG_SECRET=$(openssl rand -hex 32) \
#     --from-literal MCPLUG_TOKEN=$(openssl rand -hex 32)
#   kubectl apply -k examples/kubernetes
resources: [mcplug.yaml]
images:
  - { name: mcplug, newName: registry.example.com/mcplug, newTag: latest }
configMapGenerator:
  - name: mcplug
    files: [mcplug.cfg.json]
