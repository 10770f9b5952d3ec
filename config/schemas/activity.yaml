properties:
  activity: {$ref: "#/$defs/activity"}
  associations: {$ref: "#/$defs/associations"}
  screen: {$ref: "#/$defs/screen"}

$defs:
  dataset:
    properties:
      regulons: {$ref: "#/$defs/path"}
      footprints: {$ref: "#/$defs/path"}
      signalling: {$ref: "#/$defs/path"}
      activity: {$ref: "#/$defs/activity"}
      associations: {$ref: "#/$defs/associations"}
      screen: {$ref: "#/$defs/screen"}

  activity:
    type: object
    additionalProperties: false
    properties:
      regulons: {$ref: "#/$defs/prior"}
      footprints: {$ref: "#/$defs/prior"}
      signalling: {$ref: "#/$defs/prior"}

  prior:
    type: [string, "null"]
    pattern: '^[^{}]+$'
    remedy: Give a path without braces, the name of a download such as collectri, or null.

  associations:
    type: object
    additionalProperties: false
    properties:
      associate:
        type: array
        uniqueItems: true
        items: {type: string, remedy: Put the name in quotes.}
        remedy: Write a list of columns, such as [age, subtype].
      survival:
        type: array
        minItems: 2
        maxItems: 2
        items: {type: string}
        remedy: Write the columns of time and event, such as [PFI.time, PFI].

  screen:
    type: object
    additionalProperties: false
    properties:
      contrast: {enum: [auto, controls, others]}
      pairs: {$ref: "#/$defs/path"}
      positions: {$ref: "#/$defs/path"}
      distance: {type: integer, minimum: 0}
      side: {enum: [both, down, up]}
      condition: {type: string, remedy: Put the name in quotes.}
      state: {type: string, remedy: Put the name in quotes.}
      library: {$ref: "#/$defs/path"}
      per_guide: {type: boolean}
      keep_broken: {type: boolean}
      shards: {type: integer, minimum: 1, maximum: 1000}
