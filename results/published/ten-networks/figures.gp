# Run `gnuplot figures.gp` in this folder, after compare.py.
set encoding utf8
set datafile separator ','
set datafile columnheaders
set border 3 lw 0.7
set tics out nomirror scale 0.5
set grid lt 1 lw 0.5 lc rgb '#e4e4e4'
set xtics offset 0,0.3
datasets = 'reacher swimmer hopper'
names = 'Reacher Swimmer Hopper'
colours = '#009E73 #0072B2 #D55E00'
is(dataset) = strcol('dataset') eq word(datasets, dataset)
only(condition, name) = condition ? column(name) : NaN

set terminal svg size 900,340 font 'Helvetica,13' background 'white'
set output 'predicted.svg'
set multiplot layout 1,3 margins 0.085,0.99,0.17,0.81 spacing 0.025
set logscale xy
set format xy '10^{%L}'
set xrange [5e-7:3]
set yrange [5e-4:3]
set xtics 100
set xlabel 'predicted training error' offset 0,0.6
set ylabel 'measured' offset 1,0
models = 'ufm linear relu'
titles = '"The UFM" "A deep linear network" "With one ReLU layer"'
set key at screen 0.5, 0.99 center top vertical maxrows 1 width 0 reverse Left samplen 1.5
do for [model = 1:3] {
    set title word(titles, model) offset 0,-0.6
    plot '+' using 1:($1 / 2):($1 * 2) with filledcurves lc rgb '#dddddd' notitle, \
        x lc rgb '#555555' notitle, \
        for [d = 1:3] 'errors.csv' using word(models, model):(only(is(d) && column('width') == 16, 'measured')) \
            pt 6 ps 0.55 lc rgb word(colours, d) notitle, \
        for [d = 1:3] 'errors.csv' using word(models, model):(only(is(d) && column('width') > 16, 'measured')) \
            pt 7 ps 0.5 lc rgb word(colours, d) title word(names, d), \
        NaN with points pt 6 ps 0.55 lc rgb '#555555' title '16 units wide'
    set xrange [5e-4:3]
    set xtics 10
    set format y ''
    unset ylabel
    unset key
}
unset multiplot

set output 'depth.svg'
set multiplot layout 1,3 margins 0.085,0.99,0.17,0.81 spacing 0.025
unset logscale x
set format xy '%g'
set xrange [0.6:5.4]
set yrange [0.7:3]
set xtics 1
set ytics (0.75, 1, 1.5, 2, 3)
unset mxtics
set xlabel 'hidden layers' offset 0,0.6
set ylabel 'multi-task / single-task' offset 1,0
set key at screen 0.5, 0.99 center top vertical maxrows 1 width -1 reverse Left samplen 2.5
strong(d) = is(d) && column('weight_decay') == 0.1
line(d, name) = only(strong(d) && column('width') == 128, name)
set datafile missing NaN
do for [d = 1:3] {
    set title word(names, d) offset 0,-0.6
    plot 'ratios.csv' using 'depth':(line(d, 'ufm')) with lines dt (4,3) lw 1.5 lc rgb '#555555' title 'UFM', \
        '' using 'depth':(line(d, 'linear')) with lines lw 5 lc rgb '#A0E69F00' title 'linear', \
        '' using 'depth':(line(d, 'relu')) with lines lw 5 lc rgb '#A0009E73' title 'ReLU layer', \
        '' using 'depth':(line(d, 'measured')):'least':'most' with yerrorlines \
            pt 7 ps 0.6 lw 1.3 lc rgb '#0072B2' title '128 wide', \
        '' using 'depth':(only(strong(d) && column('width') != 128, 'measured')) \
            pt 6 ps 1 lc rgb 'black' title 'other widths'
    set format y ''
    unset ylabel
    unset key
}
unset multiplot
