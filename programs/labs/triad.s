; C = A * B + 2, on N elements that lie S words apart
        .equ N, 64
        .equ S, 1
A:      .space N*S, 1, 1        ; 1, 2, 3, ...
B:      .space N*S, 10
C:      .space N*S

        MOVI    VL,#N
        MOVI    VS,#S
        LV      V1,A
        LV      V2,B
        MULV    V3,V1,V2
        ADDVI   V4,V3,#2
        SV      C,V4
