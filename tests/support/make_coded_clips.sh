#!/bin/bash
# Makes compressed clips of 36 frames in every codec, structure and container that the tests cover.
# Beside each NAME is NAME.y4m, as FFmpeg decodes it. usage: make_coded_clips.sh FOLDER
# It runs ffmpeg, x264 and x265.
set -euo pipefail
mkdir -p "$1"
cd "$1"

ff() { ffmpeg -nostdin -v error -y "$@"; }
# usage: pictures SIZE PIXEL_FORMAT [FILTER]
pictures() { ff -f lavfi -i "testsrc2=s=192x144:r=25" -frames:v 36 -vf "format=yuv444p,${3:-null},scale=$1,format=$2" -strict -1 -f yuv4mpegpipe -; }
# usage: h264 NAME SIZE PIXEL_FORMAT [FLAGS]. x264 writes Matroska, which FFmpeg copies into any other.
h264() {
  pictures "$2" "$3" | x264 --quiet --no-progress --demuxer y4m --crf 24 --keyint 12 --no-scenecut --b-adapt 0 "${@:4}" -o x264.mkv - 2>/dev/null
  ff -i x264.mkv -c copy "$1"
  rm x264.mkv
}
# x265 writes no times, so they are made from the order of display in its log.
hevc() {
  pictures "$2" "$3" | x265 --log-level none --no-progress --y4m --preset ultrafast --crf 24 --keyint 12 --no-scenecut --bframes 3 --repeat-headers \
    --csv x265.csv --csv-log-level 1 "${@:4}" -o x265.hevc - 2>/dev/null
  times=$(awk -F, '$2 ~ /-SLICE/ { if ($3 == 0) base = n; printf "eq(N\\,%d)*%d+", n++, base + $3 }' x265.csv)
  ff -r 25 -i x265.hevc -c copy -bsf:v "setts=pts=(${times}0)/25/TB:dts=(N-2)/25/TB" "$1"
  rm x265.hevc x265.csv
}
other() { pictures "$2" "$3" | ffmpeg -v error -y -i - -g 12 "${@:4}" "$1" 2>/dev/null; }

pictures 192x144 yuv420p gblur=sigma=1 >blurred.y4m
x264 --quiet --no-progress --crf 30 --keyint 7 --no-scenecut -o partner.mkv blurred.y4m 2>/dev/null
rm blurred.y4m

h264 h264_pyramid.mp4 192x144 yuv420p
h264 h264_open.mp4 192x144 yuv420p --open-gop --bframes 4
h264 h264_open.ts 192x144 yuv420p --open-gop --bframes 4
h264 h264_fields.mp4 192x144 yuv420p --tff
h264 h264_cropped.mkv 192x160 yuv420p --crop-rect 0,0,6,2
h264 h264_inset.mkv 192x160 yuv420p --crop-rect 2,4,0,0
h264 h264_refresh.mp4 192x144 yuv420p --intra-refresh --ref 1 --b-pyramid none
h264 h264_10bit.mp4 192x144 yuv420p10le --output-depth 10
h264 h264_lossless.mkv 192x144 yuv420p --qp 0
ff -i h264_pyramid.mp4 -c copy -movflags frag_keyframe+empty_moov h264_fragments.mp4
ff -ss 0.2 -i h264_pyramid.mp4 -c copy h264_edited.mp4
ff -i h264_pyramid.mp4 -c copy h264_bare.h264
ff -display_rotation 90 -i h264_pyramid.mp4 -c copy h264_turned.mp4
ff -display_rotation 270 -display_hflip -i h264_pyramid.mp4 -c copy h264_mirrored.mp4
cat h264_open.ts h264_open.ts >h264_joined.ts
hevc hevc_open.mp4 192x144 yuv420p
hevc hevc_closed.ts 194x146 yuv420p --no-open-gop
hevc hevc_10bit.mkv 192x144 yuv420p10le --output-depth 10
hevc hevc_444.mp4 192x144 yuv444p
ff -i hevc_open.mp4 -c copy hevc_bare.hevc
other vp9_odd.webm 191x145 yuv420p -c:v libvpx-vp9 -cpu-used 8
other vp9_10bit.mp4 192x144 yuv420p10le -c:v libvpx-vp9 -cpu-used 8
other av1_grain.mp4 192x144 yuv420p -c:v libsvtav1 -preset 12 -svtav1-params film-grain=8
other prores.mov 192x144 yuv422p10le -c:v prores_ks
other mpeg2.ts 192x144 yuv420p -c:v mpeg2video -bf 2

for clip in *.*; do ff -i "$clip" -fps_mode passthrough -strict -1 "$clip.y4m"; done
