// Plays the bytes of request.hex on the design's serial line, and prints those that come back. A
// value above 255 is a pause of that many clocks.
module bench;
    reg clk = 0, reset = 1, rx = 1;
    wire tx;
    ulam #(.CLOCKS_PER_BIT(4)) board (.clk(clk), .reset(reset), .rx(rx), .tx(tx), .busy());
    always #1 clk = !clk;

    integer file, value, i, j;
    initial begin
        #10 reset = 0;
        file = $fopen("request.hex", "r");
        while ($fscanf(file, "%x", value) == 1)
            if (value > 255) #(2 * value);
            else for (i = 0; i < 10; i = i + 1) #8 rx = {1'b1, value[7:0], 1'b0} >> i;
        $finish;
    end

    reg [7:0] heard;
    always @(negedge tx) begin
        #4 for (j = 0; j < 8; j = j + 1) #8 heard[j] = tx;
        #8 $display("%x", heard);
    end
endmodule
