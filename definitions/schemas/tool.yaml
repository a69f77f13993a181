title: toolctl tool manifest
type: object
required: [description, operation, run]
additionalProperties: false
if: {required: [operation], properties: {operation: {enum: [trigger, write]}}}
then: {required: [destructive]}
properties:
  label: {$ref: "#/$defs/text", description: "A name for people. Default: the ID."}
  description: {$ref: "#/$defs/text", description: What the tool does. Agents choose tools by it.}
  operation:
    enum: [explain, read, transform, trigger, write]
    description: The kind of work. trigger and write modify.
  destructive: {type: boolean, description: Whether a person must confirm. Required for a tool that modifies.}
  volatile: {type: array, items: {type: string, pattern: "^.+\\..+$"}, description: "Fields, as table.field, whose new values may differ from a preview's."}
  preview: {type: boolean, description: "false where a rollback would not undo all that it does. Default: true, but false for trigger and for SQL such as setval."}
  permission: {$ref: "#/$defs/texts", description: "One permission, or a list of which all are needed. Default: run <id>."}
  requires:
    type: object
    description: What the tool needs of the machine.
    additionalProperties: false
    properties:
      commands: {$ref: "#/$defs/texts", description: Programs that must be installed.}
      env: {$ref: "#/$defs/texts", description: Environment variables that must not be empty.}
  inputs: {$ref: "#/$defs/values", description: "What the tool takes, by name."}
  outputs: {$ref: "#/$defs/values", description: "What the tool returns, by name. Anything else is dropped."}
  message: {$ref: "#/$defs/text", description: "The status line after a success. May hold {{inputs.x}} and {{outputs.x}}."}
  instead: {type: string, description: "The tool to suggest where entities cannot be passed, in place of the twin."}
  tests:
    type: array
    description: Calls that toolctl test makes, and what each must give.
    items:
      type: object
      required: [name]
      additionalProperties: false
      properties:
        name: {$ref: "#/$defs/text", description: What the test shows. No two of a tool's tests share a name.}
        user: {$ref: "#/$defs/text", description: "The name of the account to run as. Default: the caller's."}
        setup: {$ref: "#/properties/run/properties/steps", description: "Steps that run first, as uid 1, and are rolled back with the call."}
        inputs: {type: object, description: "The call's inputs. For a tool that has a twin, the twin's. With setup, they may use {{steps.<name>.<output>}}."}
        expect: {type: object, description: "Members of the JSON result. Unless it names success, error_type or failure, the call must succeed."}
  run:
    type: object
    description: The handler.
    additionalProperties: false
    oneOf: [{required: [command]}, {required: [script]}, {required: [sql, source]}, {required: [steps]}]
    properties:
      timeout: &timeout {$ref: "#/$defs/duration", description: The time limit.}
      as: {$ref: "#/$defs/text", description: "The account that it loads its entities and runs its steps as. The caller needs only the tool's permission."}
      command: &command
        type: array
        minItems: 1
        description: "A program and its arguments, run with no shell. An inner list is a group: dropped when a value in it is absent, and repeated for each item of a list."
        items:
          type: [string, number, boolean, array, object]
          items: {$ref: "#/$defs/text"}
          required: [if, args]
          additionalProperties: false
          properties:
            if: {type: string, description: "A boolean, such as inputs.verbose."}
            args: {$ref: "#/$defs/texts", description: The arguments to give when it is true.}
      script: &script {$ref: "#/$defs/text", description: Text for a shell. It reads each input from INPUT_<NAME>.}
      shell: &shell
        type: array
        items: {$ref: "#/$defs/text"}
        default: [bash, -euo, pipefail, -c]
        description: The arguments that come before the script.
      stdin: &stdin
        enum: [none, json, inherit]
        description: "What the program reads: nothing, the inputs as one JSON object, or the caller's own input."
      stdout: {type: string, description: The output that standard output is. Without this it is a JSON object of outputs.}
      exit: &exit
        type: object
        description: What exit codes mean.
        propertyNames: {pattern: "^[0-9]{1,3}$"}
        additionalProperties: {enum: [success, input, access, runtime]}
      dir: &dir {type: string, description: "A folder under the root, or caller. Default: the root."}
      env: &env
        type: object
        description: More environment variables. They may hold placeholders.
        additionalProperties: {$ref: "#/$defs/text"}
      sql: &sql {type: string, description: One statement. Each :name in it is bound to that input.}
      source: {type: string, description: "For sql, or as the default of sql steps: one of the databases in toolctl.yaml."}
      rows: {type: string, description: "For sql: the output that receives the rows, as a list of maps."}
      affected: {type: string, description: "For sql: the output that receives the number of rows changed."}
      row: {type: string, description: "For sql: the output that receives the first row, or null."}
      expect: &expect
        type: object
        description: "For sql: the count that the statement must have, or it is rolled back."
        required: [rows]
        additionalProperties: false
        properties:
          rows:
            type: [integer, object]
            minimum: 0
            description: A number of rows, or bounds.
            additionalProperties: false
            properties:
              min: {type: integer, minimum: 0, description: The fewest rows allowed.}
              max: {type: integer, minimum: 0, description: The most rows allowed.}
          else: {$ref: "#/$defs/text", description: The message for any other count. May hold placeholders.}
      atomic: {type: boolean, description: "For steps: run them all in one transaction, so that all are kept or none."}
      steps:
        type: array
        minItems: 1
        description: Tools, statements and programs to run in order. Entities pass between them as values.
        items:
          type: object
          oneOf: [{required: [tool]}, {required: [sql]}, {required: [command]}, {required: [script]}]
          additionalProperties: false
          properties:
            name: {type: string, description: "What later steps call this one, as in {{steps.<name>.<output>}}."}
            tool: {type: string, description: The ID of the tool to call.}
            with: {type: object, description: Its inputs. A placeholder that stands alone keeps its value's type.}
            if: {type: string, description: "Run it only if this is true, as in inputs.notify or steps.find.row."}
            unless: {type: string, description: Skip it if this is true.}
            for_each: {type: string, description: "Run it for each {{item}} of this list, as in steps.find.rows."}
            source: {type: string, description: "For sql: the database. Default: the source under run."}
            timeout: *timeout
            command: *command
            script: *script
            shell: *shell
            stdin: *stdin
            exit: *exit
            dir: *dir
            env: *env
            sql: *sql
            expect: *expect
      outputs: {type: object, description: "For steps: the value of each output."}
