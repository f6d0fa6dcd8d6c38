#!/bin/sh
# The measurements that need the card's counters. Run run.sh first, which builds the programs.
# Usage: counters.sh FOLDER   leaves NAME.csv from ncu there, and in NAME.out the measurements
# that its rows belong to, in the same order (five rows for each launch.kernel and launch.grid).
set -eu
programs=$(dirname "$0")/../../build/hardware
results=${1:?usage: counters.sh FOLDER}
mkdir -p "$results"

# profile NAME CACHE_CONTROL KERNELS METRICS PROGRAM PREFIX...
profile() {
    name=$1 caches=$2 kernels=$3 metrics=$4 program=$5
    shift 5
    timeout "${TIMEOUT:-120}" ncu --clock-control none --cache-control "$caches" \
        --kernel-id "::regex:$kernels" --metrics "$metrics" --csv --page raw --print-units base \
        --log-file "$results/$name.csv" "$programs/$program" "$@" >"$results/$name.out"
}

timed='^[0-9]*[02468]$' # each timed launch follows one that warms the caches
percent=avg.pct_of_peak_sustained_elapsed
cycles=gpc__cycles_elapsed.max,sm__cycles_active.max
slices=lts__cycles_elapsed.sum,lts__cycles_elapsed.avg,lts__cycles_elapsed.avg.per_second
l2_use=lts__throughput.$percent,breakdown:lts__throughput.$percent
l1_use=l1tex__throughput.$percent,breakdown:l1tex__throughput.$percent
from_sms=lts__t_requests_srcunit_tex.sum,lts__t_sectors_srcunit_tex.sum
link=lts__t_sectors_srcunit_ltcfabric.sum
dram=dram__bytes_read.sum,dram__bytes_write.sum
l1_work=l1tex__data_pipe_lsu_wavefronts.sum,l1tex__t_output_wavefronts_pipe_lsu.sum
copies=smsp__inst_executed_op_ldgsts.sum,l1tex__t_sectors.sum

profile launch all '.:' "$cycles" launch launch.kernel launch.grid launch.code
profile clock all "repeat:$timed" "$slices" tensor clock
profile l2 none "traffic:$timed" "$cycles,$l2_use,$l1_use,$from_sms,$link" l2 l2.gpu
profile footprint none "traffic:$timed" "$dram,$link,lts__t_sectors_srcunit_tex.sum" l2 l2.footprint
profile dram none "traffic|scatter:$timed" "$cycles,$dram,$l2_use" dram dram.walk dram.random
profile l1 none "repeat|fill_records:$timed" "$l1_work,$from_sms" l1 l1.load4 l1.records
profile cp_async none "copy_tiles:$timed" "$copies,$l1_work,$from_sms" async cp_async.cg cp_async.ca
profile merge none 'read_on_time:' "$from_sms" merging merge
