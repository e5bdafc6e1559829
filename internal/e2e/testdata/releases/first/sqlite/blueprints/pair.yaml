version: 1
inputs:
  value: {type: string}
  suffix: {type: string, default: a}
  password: {type: string, sensitive: true, default: none}
resources:
  base: {$type: object, name: "${name}.base", owner: "${name}.base", value: "${input.value}", secret: "${input.password}"}
  top: {$type: object, name: "${name}.top-${input.suffix}", owner: "${name}.top-${input.suffix}", value: "${input.value} on ${base.id}"}
outputs:
  id: "${base.id}"
  password: "${base.secret}"
