// Carries out a RunOrder of fpga_bridge/protocol.h. In each round the lanes take their settings, run
// a stream each while the setter prepares the next, and add their results to the memory.
module ulam_engine #(
    parameter integer LANES = 1,
    parameter PARAMETERS = 0,
    parameter integer DEPTH = 0,  // a lane's last stage
    parameter RESULT_WORDS = 1,   // of one stream
    parameter RESULT_BYTES = 8192,
    parameter PREPARE_STEPS = 1,
    parameter STEPS = 2
) (
    input clk,
    input stop,
    input start,
    input [64*PARAMETERS+223:0] order,
    output reg busy,
    output reg done,
    output reg [15:0] size,
    input [$clog2(RESULT_BYTES)-2:0] address,
    output reg [15:0] word
);
    localparam [2:0] IDLE = 0, WAIT = 1, LOAD = 2, RUN = 3, DRAIN = 4, SAVE = 5, FINISH = 6;
    localparam integer LAST_WORD = LANES * RESULT_WORDS - 1;

    reg [2:0] phase;
    reg [15:0] count, offset, rounds_left, last_turn;
    reg prepare, hand_over, clear, go, saving;
    wire idle, load;
    wire [16*LANES-1:0] words;
    wire [16*LANES*RESULT_WORDS-1:0] results;

    // The order is tag, seed, first stream, rounds, length and parameters.
    wire [64*PARAMETERS+191:0] inputs;
    assign inputs[191:0] = {48'b0, offset, order[159:32]};
    wire unused = &{1'b0, order};

    ulam_setter #(
        .LANES(LANES), .PARAMETERS(PARAMETERS), .PREPARE_STEPS(PREPARE_STEPS), .STEPS(STEPS)
    ) setter (
        .clk(clk), .stop(stop), .prepare(prepare), .hand_over(hand_over), .idle(idle),
        .inputs(inputs), .load(load), .words(words)
    );

    genvar i;
    generate
        for (i = 0; i < PARAMETERS; i = i + 1) begin : parameters
            assign inputs[192+64*i+:64] = order[224+64*i+:64];
        end
        for (i = 0; i < LANES; i = i + 1) begin : lanes
            ulam_lane lane (
                .clk(clk), .go(go), .clear(clear), .load(load), .word(words[16*i+:16]),
                .turn(count), .results(results[16*RESULT_WORDS*i+:16*RESULT_WORDS])
            );
        end
    endgenerate

    reg [15:0] memory[0:RESULT_BYTES/2-1];
    reg [15:0] saved;

    always @(posedge clk) begin
        saved <= results[16*(count%(1<<$clog2(LAST_WORD+1)))+:16];
        if (saving) memory[size[$clog2(RESULT_BYTES)-1:1]] <= saved;
        word <= memory[address];
    end

    always @(posedge clk) begin
        {prepare, hand_over, clear} <= 0;
        saving <= phase == SAVE;
        if (saving) size <= size + 2;
        count <= count + 1;
        last_turn <= order[207:192] - 1;
        case (phase)
            WAIT: if (idle) begin
                {hand_over, clear} <= 2'b11;
                phase <= LOAD;
            end
            LOAD: if (idle) begin
                offset <= offset + LANES[15:0];
                rounds_left <= rounds_left - 1;
                {prepare, go} <= 2'b11;
                count <= 0;
                phase <= RUN;
            end
            RUN: if (count == last_turn) begin
                go <= 0;
                count <= 0;
                phase <= DRAIN;
            end
            DRAIN: if (count == DEPTH[15:0]) begin
                count <= 0;
                phase <= SAVE;
            end
            SAVE: if (count == LAST_WORD[15:0]) phase <= rounds_left == 0 ? FINISH : WAIT;
            FINISH: {busy, done} <= 2'b01;
            default: ;
        endcase
        if (start) begin
            offset <= 0;
            rounds_left <= order[175:160];
            {busy, prepare} <= 2'b11;
            phase <= WAIT;
        end
        if (stop) begin
            {busy, done, go, saving} <= 0;
            size <= 0;
            phase <= IDLE;
        end
    end
endmodule
