openapi: 3.1.0
info:
  title: Ulam
  version: "1"
  description: The coordinator's HTTP API. api.md shows it in use, and jobs.md has every key of a job and a result.
servers: [{url: "http://127.0.0.1:7741"}]
security: [{token: []}]

paths:
  /v1/jobs:
    post:
      operationId: submitJob
      summary: Submit a job. It is on disk before the response.
      parameters:
        - {name: Idempotency-Key, in: header, schema: {type: string, maxLength: 255}}
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/Job"}}}
      responses:
        "201":
          description: The new job
          content: {application/json: {schema: {$ref: "#/components/schemas/Result"}}}
        "200":
          description: The job that was submitted earlier with this key and body
          content: {application/json: {schema: {$ref: "#/components/schemas/Result"}}}
        "400": {$ref: "#/components/responses/BadInput"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "409": {$ref: "#/components/responses/Conflict"}
        "411": {$ref: "#/components/responses/LengthRequired"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "429": {$ref: "#/components/responses/TooMany"}
        "500": {$ref: "#/components/responses/Failed"}
    get:
      operationId: listJobs
      summary: List jobs, the oldest first
      parameters:
        - {name: state, in: query, schema: {$ref: "#/components/schemas/State"}}
        - {name: before, in: query, description: Only lesser ids, schema: {type: integer, minimum: 1}}
        - {name: limit, in: query, description: Only the newest so many, schema: {type: integer, minimum: 1}}
      responses:
        "200":
          description: The jobs
          content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Summary"}}}}
        "400": {$ref: "#/components/responses/BadInput"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
  /v1/jobs/{id}:
    parameters: [{$ref: "#/components/parameters/Id"}]
    get:
      operationId: getJob
      summary: A job's result, or its estimate so far
      responses:
        "200": {$ref: "#/components/responses/Result"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "500": {$ref: "#/components/responses/Failed"}
    delete:
      operationId: deleteJob
      summary: Remove a job in any state
      responses:
        "200":
          description: It is gone
          content: {application/json: {schema: {type: object, required: [id], properties: {id: {type: integer}}}}}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "500": {$ref: "#/components/responses/Failed"}
  /v1/jobs/{id}/cancel:
    parameters: [{$ref: "#/components/parameters/Id"}]
    post:
      operationId: cancelJob
      summary: End a job, and keep its estimate so far
      responses:
        "200": {$ref: "#/components/responses/Result"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "409": {$ref: "#/components/responses/Conflict"}
        "500": {$ref: "#/components/responses/Failed"}
  /v1/jobs/{id}/pause:
    parameters: [{$ref: "#/components/parameters/Id"}]
    post:
      operationId: pauseJob
      summary: Set a job aside
      responses:
        "200": {$ref: "#/components/responses/Result"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "409": {$ref: "#/components/responses/Conflict"}
        "500": {$ref: "#/components/responses/Failed"}
  /v1/jobs/{id}/resume:
    parameters: [{$ref: "#/components/parameters/Id"}]
    post:
      operationId: resumeJob
      summary: Go on with a paused job
      responses:
        "200": {$ref: "#/components/responses/Result"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "409": {$ref: "#/components/responses/Conflict"}
        "500": {$ref: "#/components/responses/Failed"}
  /v1/jobs/{id}/extend:
    parameters: [{$ref: "#/components/parameters/Id"}]
    post:
      operationId: extendJob
      summary: Raise a job's budget, and keep what is computed
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [samples]
              additionalProperties: false
              properties: {samples: {type: [number, string], description: The new budget in all}}
      responses:
        "200": {$ref: "#/components/responses/Result"}
        "400": {$ref: "#/components/responses/BadInput"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "500": {$ref: "#/components/responses/Failed"}
  /v1/jobs/{id}/image.png:
    parameters: [{$ref: "#/components/parameters/Id"}]
    get:
      operationId: getImage
      summary: The job's image, as far as it was last saved
      responses:
        "200":
          description: Transparent where there are no samples yet
          content: {image/png: {}}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "500": {$ref: "#/components/responses/Failed"}
  /v1/jobs/{id}/history:
    parameters: [{$ref: "#/components/parameters/Id"}]
    get:
      operationId: getHistory
      summary: An output's estimate at each checkpoint, as far as it was last saved
      parameters:
        - {name: output, in: query, schema: {type: integer, minimum: 1, default: 1}}
        - {name: point, in: query, description: Of a sweep, schema: {type: integer, minimum: 1, default: 1}}
      responses:
        "200":
          description: The earliest first
          content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Moment"}}}}
        "400": {$ref: "#/components/responses/BadInput"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "500": {$ref: "#/components/responses/Failed"}
  /v1/jobs/{id}/samples:
    parameters: [{$ref: "#/components/parameters/Id"}]
    get:
      operationId: getSamples
      summary: A job's own samples, computed again. Not for a sweep
      parameters:
        - {name: first, in: query, schema: {type: integer, minimum: 0, default: 0}}
        - {name: count, in: query, schema: {type: integer, minimum: 1, maximum: 10000, default: 100}}
      responses:
        "200":
          description: Fewer than were asked for, if the budget ends or they take over a second
          content: {application/json: {schema: {$ref: "#/components/schemas/Samples"}}}
        "400": {$ref: "#/components/responses/BadInput"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "500": {$ref: "#/components/responses/Failed"}
  /v1/jobs/{id}/job.json:
    parameters: [{$ref: "#/components/parameters/Id"}]
    get:
      operationId: getJobText
      summary: The job that repeats the run
      responses:
        "200":
          description: With its seed and its present budget
          content: {application/json: {schema: {$ref: "#/components/schemas/Job"}}}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "500": {$ref: "#/components/responses/Failed"}
  /v1/jobs/{id}/result.csv:
    parameters: [{$ref: "#/components/parameters/Id"}]
    get:
      operationId: getCsv
      summary: The result so far, for a spreadsheet
      responses:
        "200":
          description: As `--csv` prints it
          content: {text/csv: {}}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "500": {$ref: "#/components/responses/Failed"}
  /v1/jobs/{id}/report.html:
    parameters: [{$ref: "#/components/parameters/Id"}]
    get:
      operationId: getReport
      summary: The result so far, as one page
      responses:
        "200":
          description: As `--report` writes it
          content: {text/html: {}}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "500": {$ref: "#/components/responses/Failed"}
  /v1/access:
    get:
      operationId: getAccess
      summary: What this token allows
      responses:
        "200":
          description: With the token that allows only looking
          content: {application/json: {schema: {type: object, required: [read_only, read_token]}}}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
  /v1/events:
    get:
      operationId: followEvents
      summary: Server-sent events
      description: >
        Without `job`: one `jobs` event with an array of Summary, then a `job` event with a Result for each
        change, and `deleted` with an id. With `job`: that job's events alone, from its present Result until it ends.
      parameters:
        - {name: job, in: query, schema: {type: integer, minimum: 1}}
        - name: workers
          in: query
          description: 1 adds a `workers` event each second, with an array of Worker. Not with `job`
          schema: {enum: [0, 1]}
      responses:
        "200":
          description: The feed
          content: {text/event-stream: {}}
        "400": {$ref: "#/components/responses/BadInput"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
  /v1/workers:
    get:
      operationId: listWorkers
      summary: List the connected workers
      responses:
        "200":
          description: One for each device
          content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Worker"}}}}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
  /v1/invitations:
    post:
      operationId: issueInvitation
      summary: Issue an invitation
      requestBody:
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties: {host: {type: [string, "null"], description: The coordinator as the worker sees it}}
      responses:
        "201":
          description: With its secret line, shown only now
          content: {application/json: {schema: {$ref: "#/components/schemas/Invitation"}}}
        "400": {$ref: "#/components/responses/BadInput"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "500": {$ref: "#/components/responses/Failed"}
    get:
      operationId: listInvitations
      summary: List the invitations in force
      responses:
        "200":
          description: Without their lines
          content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Invitation"}}}}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
    delete:
      operationId: revokeInvitations
      summary: Revoke every invitation
      responses:
        "200": {$ref: "#/components/responses/Revoked"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "500": {$ref: "#/components/responses/Failed"}
  /v1/invitations/{id}:
    parameters: [{$ref: "#/components/parameters/Id"}]
    delete:
      operationId: revokeInvitation
      summary: Revoke an invitation, and dismiss its workers
      responses:
        "200": {$ref: "#/components/responses/Revoked"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "500": {$ref: "#/components/responses/Failed"}
  /v1/tables:
    post:
      operationId: readTable
      summary: Turn a table into a param, as data.md describes. Nothing is kept.
      parameters:
        - {name: columns, in: query, description: "Headings or numbers, between commas", schema: {type: string}}
        - {name: decimal, in: query, schema: {enum: [point, comma]}}
      requestBody:
        required: true
        content: {text/csv: {}}
      responses:
        "200":
          description: The param's value, and which cells it came from
          content:
            application/json:
              schema:
                type: object
                required: [value, summary]
                properties: {value: {type: [array, object]}, summary: {type: string}}
        "400": {$ref: "#/components/responses/BadInput"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "411": {$ref: "#/components/responses/LengthRequired"}
        "413": {$ref: "#/components/responses/TooLarge"}
  /v1/backup:
    get:
      operationId: getBackup
      summary: A consistent copy of the database
      responses:
        "200":
          description: An SQLite file
          content: {application/vnd.sqlite3: {}}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "500": {$ref: "#/components/responses/Failed"}
  /metrics:
    get:
      operationId: getMetrics
      summary: Metrics for Prometheus
      responses:
        "200":
          description: In its text format
          content: {text/plain: {}}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
  /healthz:
    get:
      operationId: getHealth
      summary: Whether the coordinator is up
      security: []
      responses:
        "200":
          description: It is
          content: {application/json: {schema: {type: object, required: [status, version]}}}
        "403": {$ref: "#/components/responses/Forbidden"}

components:
  securitySchemes:
    token: {type: http, scheme: bearer, description: The text of the file `token` in the state directory}
  parameters:
    Id: {name: id, in: path, required: true, schema: {type: integer, minimum: 1}}
  responses:
    Result:
      description: The job's result so far
      content: {application/json: {schema: {$ref: "#/components/schemas/Result"}}}
    Revoked:
      description: How many were revoked
      content: {application/json: {schema: {type: object, required: [revoked]}}}
    BadInput:
      description: The job, the body or the query is at fault
      content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}
    Unauthorized:
      description: The token is missing or wrong
      content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}
    Forbidden:
      description: The Host or Origin header is foreign, or the token allows only looking
      content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}
    NotFound:
      description: There is no such job, output, image or invitation, or the job has no samples yet
      content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}
    Conflict:
      description: The job's state does not allow it, or the key was used for another job
      content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}
    LengthRequired:
      description: The body has no Content-Length
      content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}
    TooLarge:
      description: The body is over 32 MiB
      content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}
    TooMany:
      description: 100,000 jobs are unfinished
      content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}
    Failed:
      description: The database could not be read or written
      content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}
  schemas:
    Error:
      type: object
      required: [error]
      additionalProperties: false
      properties:
        error: {type: string}
        line: {type: integer, description: Of a fault in a model}
        column: {type: integer}
    State: {enum: [queued, running, paused, done, failed, cancelled]}
    Job:
      type: object
      description: job.schema.json has every key
      required: [model]
      properties:
        model: {type: [string, array], items: {type: string}}
        name: {type: [string, "null"]}
        samples: {type: [number, string]}
        params: {type: object}
        antithetic: {type: boolean}
        controls:
          type: object
          description: By output, the known means of others, as numbers or formulas
          additionalProperties: {type: object, additionalProperties: {type: [number, string]}}
        derived:
          type: object
          description: Formulas of the outputs' means, by name
          additionalProperties: {type: string}
    Summary:
      type: object
      required: [id, name, state, samples, budget, seconds]
      properties:
        id: {type: integer}
        name: {type: [string, "null"]}
        state: {$ref: "#/components/schemas/State"}
        samples: {type: integer, description: Counted so far}
        budget: {type: [integer, "null"]}
        seconds: {type: number}
    Result:
      allOf: [{$ref: "#/components/schemas/Summary"}]
      required: [stopped_by, seed, numerics, digest, warnings, workers]
      properties:
        stopped_by: {enum: [samples, tolerance, seconds, null]}
        error: {type: string, description: Why it failed}
        waiting: {type: string, description: Why it cannot go on just now}
        seed: {type: [integer, string]}
        method: {enum: [plain, vegas, rare]}
        adaptation:
          type: object
          description: Under vegas and rare, the rounds before the job's own samples
          properties: {rounds: {type: integer}, samples: {type: integer}}
        numerics: {type: integer}
        digest: {type: [string, "null"]}
        extern_versions:
          type: object
          description: The hash of the code behind each extern, once a worker has been given the job
          additionalProperties: {type: string}
        warnings: {type: array, items: {type: string}}
        outputs:
          type: object
          additionalProperties:
            type: object
            required: [mean, sd, stderr, interval]
            properties:
              count: {type: integer, description: The samples that met the condition after `given`}
              variance_reduction: {type: [number, "null"], description: By antithetic pairs and controls}
              sd_interval: {type: [array, "null"], description: With quantiles or coverage}
              tail_mean_intervals: {type: object, description: By level}
              histogram:
                type: object
                description: One more edge than counts. Each count has a standard error
                required: [edges, counts, below, above, stderr]
              gum: {type: object, description: The linear budget and its verdict}
              effective_samples: {type: integer, description: Under vegas and rare}
              failure_point:
                type: object
                description: Under rare, the inputs at which the event is likeliest
                additionalProperties: {type: [number, "null"]}
        derived:
          type: object
          additionalProperties: {type: object, required: [mean, stderr, interval]}
        points:
          type: array
          description: Of a sweep. Each output and derived value has its `differences` from the points before
          items: {type: object, required: [params, outputs]}
        workers:
          type: array
          items: {type: object, required: [name, kind, samples]}
    Moment:
      type: object
      required: [samples, mean, stderr, low, high]
      additionalProperties: {type: [number, "null"]}
    Samples:
      type: object
      description: A column for each of the first 16 inputs and outputs. An invalid sample's outputs are null
      required: [count, inputs, outputs]
      properties: {count: {type: integer}}
      additionalProperties:
        type: object
        additionalProperties: {type: array, items: {type: [number, "null"]}}
    Worker:
      type: object
      required: [id, name, kind, device, state, invitation, samples, rate, audits]
      additionalProperties: false
      properties:
        id: {type: string}
        name: {type: string}
        kind: {type: string}
        device: {type: string}
        state: {enum: [idle, busy, draining]}
        invitation: {type: [integer, "null"], description: Null for the coordinator's own devices}
        samples: {type: integer, description: Returned since it connected}
        rate: {type: number, description: Samples a second on its latest job}
        audits: {type: integer, description: Passed since it connected}
    Invitation:
      type: object
      required: [id, created]
      additionalProperties: false
      properties:
        id: {type: integer}
        created: {type: string, format: date-time}
        invitation: {type: string}
