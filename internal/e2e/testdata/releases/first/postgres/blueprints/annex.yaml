version: 1
inputs:
  value: {type: string}
resources:
  house: {$type: object, $import: "name:${name}.house", name: "${name}.house", value: "${input.value}"}
  wing: {$type: object, name: "${name}.wing", owner: "${name}.wing", value: "${input.value} by ${house.id}"}
