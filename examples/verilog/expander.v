// An item memory that keeps seeds alone, and grows a vector one row a clock.
//
// Make its image with: rule90 export BOOK -o seeds.memb
// After the clock edge that sees `load`, `row` is the seed of item `index`: bits 0 to CELLS - 1 of
// the vector. Each edge that follows gives the next CELLS bits.
module expander #(
    parameter CELLS = 107,
    parameter ITEMS = 1000,
    parameter IMAGE = "seeds.memb"
) (
    input wire clock,
    input wire load,
    input wire [$clog2(ITEMS)-1:0] index,
    output reg [CELLS-1:0] row
);
    reg [CELLS-1:0] seeds[0:ITEMS-1];
    initial $readmemb(IMAGE, seeds);

    wire [CELLS-1:0] left = {row[CELLS-2:0], row[CELLS-1]};
    wire [CELLS-1:0] right = {row[0], row[CELLS-1:1]};

    always @(posedge clock) row <= load ? seeds[index] : left ^ right;
endmodule
