NAME          model
OBJSENSE
    MAX
ROWS
 N  obj     
 G  row     
 G  ml0_row0
 G  ml0_row1
 G  ml0_row2
 E  ml0_row3
 E  ml0_row4
 L  ml0_row5
 L  ml0_row6
 L  ml0_row7
 E  ml0_row8
 E  ml0_row9
 E  ml0_row10
 E  ml0_row11
 L  ml0_row12
 L  ml0_row13
 L  ml0_row14
 L  ml0_row15
 L  ml0_row16
 L  ml0_row17
 L  ml0_row18
 L  ml0_row19
 L  ml0_row20
 L  ml0_row21
 L  ml0_row22
 L  ml0_row23
 L  ml0_row24
 L  ml0_row25
 E  ml0_row26
 G  row_2   
 L  switch7 
 L  switch8 
 L  switch9 
 L  switch10
 G  switch7_2
 G  switch8_2
 G  switch9_2
 G  switch10_2
COLUMNS
    x0        row       1
    x0        ml0_row0  1
    x0        row_2     -1
    x0        switch7   1.6666666666666667
    x0        switch8   1.6666666666666667
    x0        switch9   1.6666666666666667
    x0        switch10  1.6666666666666667
    x0        switch7_2  1.6666666666666667
    x0        switch8_2  1.6666666666666667
    x0        switch9_2  1.6666666666666667
    x0        switch10_2  1.6666666666666667
    MARKER    'MARKER'                 'INTORG'
    x1        ml0_row1  1
    x1        row_2     1
    x2        ml0_row2  1
    x2        ml0_row3  -1
    x2        row_2     2
    ml0_category3  ml0_row4  1
    ml0_category3  ml0_row8  -1
    ml0_category4  ml0_row3  1
    ml0_category4  ml0_row4  1
    ml0_category4  ml0_row8  -1
    ml0_category5  ml0_row3  2
    ml0_category5  ml0_row4  1
    ml0_category6  ml0_row3  3
    ml0_category6  ml0_row4  1
    ml0_category6  ml0_row8  -1
    ml0_left7  ml0_row5  1
    ml0_left7  ml0_row22  1
    ml0_left7  ml0_row23  -1
    ml0_left8  ml0_row5  -1
    ml0_left8  ml0_row6  1
    ml0_left8  ml0_row12  1
    ml0_left8  ml0_row13  -1
    ml0_left9  ml0_row6  -1
    ml0_left9  ml0_row7  1
    ml0_left9  ml0_row14  1
    ml0_left9  ml0_row15  -1
    ml0_left9  ml0_row18  1
    ml0_left9  ml0_row19  -1
    ml0_left10  ml0_row7  -1
    ml0_left10  ml0_row16  1
    ml0_left10  ml0_row17  -1
    ml0_left10  ml0_row24  1
    ml0_left10  ml0_row25  -1
    ml0_among11  ml0_row8  1
    ml0_among11  ml0_row20  1
    ml0_among11  ml0_row21  -1
    MARKER    'MARKER'                 'INTEND'
    ml0_leaf12  ml0_row9  1
    ml0_leaf12  ml0_row13  1
    ml0_leaf12  ml0_row15  1
    ml0_leaf12  ml0_row26  0.1664505898952484
    ml0_leaf13  ml0_row9  1
    ml0_leaf13  ml0_row12  1
    ml0_leaf13  ml0_row15  1
    ml0_leaf13  ml0_row26  0.06481128931045532
    ml0_leaf14  ml0_row9  1
    ml0_leaf14  ml0_row14  1
    ml0_leaf14  ml0_row17  1
    ml0_leaf14  ml0_row26  -0.02734176069498062
    ml0_leaf15  ml0_row9  1
    ml0_leaf15  ml0_row14  1
    ml0_leaf15  ml0_row16  1
    ml0_leaf15  ml0_row26  -0.2017345428466797
    ml0_leaf16  ml0_row10  1
    ml0_leaf16  ml0_row19  1
    ml0_leaf16  ml0_row21  1
    ml0_leaf16  ml0_row26  0.11277294903993607
    ml0_leaf17  ml0_row10  1
    ml0_leaf17  ml0_row19  1
    ml0_leaf17  ml0_row20  1
    ml0_leaf17  ml0_row26  -0.0017415941692888737
    ml0_leaf18  ml0_row10  1
    ml0_leaf18  ml0_row18  1
    ml0_leaf18  ml0_row26  -0.1557120382785797
    ml0_leaf19  ml0_row11  1
    ml0_leaf19  ml0_row23  1
    ml0_leaf19  ml0_row25  1
    ml0_leaf19  ml0_row26  0.1719416230916977
    ml0_leaf20  ml0_row11  1
    ml0_leaf20  ml0_row22  1
    ml0_leaf20  ml0_row25  1
    ml0_leaf20  ml0_row26  0.039369016885757446
    ml0_leaf21  ml0_row11  1
    ml0_leaf21  ml0_row24  1
    ml0_leaf21  ml0_row26  -0.13337485492229462
    ml0_score22  obj       1
    ml0_score22  ml0_row26  1
RHS
    RHS       row       -1
    RHS       ml0_row0  -30001
    RHS       ml0_row1  1
    RHS       ml0_row4  1
    RHS       ml0_row9  1
    RHS       ml0_row10  1
    RHS       ml0_row11  1
    RHS       ml0_row12  1
    RHS       ml0_row14  1
    RHS       ml0_row16  1
    RHS       ml0_row18  1
    RHS       ml0_row20  1
    RHS       ml0_row22  1
    RHS       ml0_row24  1
    RHS       ml0_row26  1.7750930786132812
    RHS       row_2     2.6878909162059728
    RHS       switch7   -1.2500200501705376
    RHS       switch8   -2.0000500000000003e-05
    RHS       switch9   0.8333133
    RHS       switch10  1.2499799498294626
    RHS       switch7_2  -1.2500000333333332
    RHS       switch8_2  5e-10
    RHS       switch9_2  0.8333333166666668
    RHS       switch10_2  1.249999966666667
RANGES
    RANGE     row       3
    RANGE     ml0_row0  60003
    RANGE     ml0_row1  1
    RANGE     ml0_row2  3
    RANGE     row_2     2
BOUNDS
 BV BOUND     ml0_category3
 BV BOUND     ml0_category4
 BV BOUND     ml0_category5
 BV BOUND     ml0_category6
 BV BOUND     ml0_left7
 BV BOUND     ml0_left8
 BV BOUND     ml0_left9
 BV BOUND     ml0_left10
 BV BOUND     ml0_among11
 LO BOUND     x0        -30001
 LO BOUND     x1        1
 LO BOUND     ml0_score22  1.32392791657315
 UP BOUND     x0        30002
 UP BOUND     x1        2
 UP BOUND     x2        3
 UP BOUND     ml0_leaf12  1
 UP BOUND     ml0_leaf13  1
 UP BOUND     ml0_leaf14  1
 UP BOUND     ml0_leaf15  1
 UP BOUND     ml0_leaf16  1
 UP BOUND     ml0_leaf17  1
 UP BOUND     ml0_leaf18  1
 UP BOUND     ml0_leaf19  1
 UP BOUND     ml0_leaf20  1
 UP BOUND     ml0_leaf21  1
 UP BOUND     ml0_score22  2.2659145146835042
INDICATORS
 IF switch7   ml0_left7  1
 IF switch8   ml0_left8  1
 IF switch9   ml0_left9  1
 IF switch10  ml0_left10  1
 IF switch7_2  ml0_left7  0
 IF switch8_2  ml0_left8  0
 IF switch9_2  ml0_left9  0
 IF switch10_2  ml0_left10  0
ENDATA
