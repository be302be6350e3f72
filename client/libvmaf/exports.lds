{
  global: vmaf_*;
  local: *;
};
