#pragma once

namespace vmafd::test {

// A made-up model with the inputs of vmaf_v0.6.1. Its scores say nothing of quality.
inline constexpr char kTestModel[] = R"({"param_dict": {}, "model_dict": {
  "model_type": "LIBSVMNUSVR",
  "feature_names": ["VMAF_integer_feature_adm2_score", "VMAF_integer_feature_motion2_score",
    "VMAF_integer_feature_vif_scale0_score", "VMAF_integer_feature_vif_scale1_score",
    "VMAF_integer_feature_vif_scale2_score", "VMAF_integer_feature_vif_scale3_score"],
  "norm_type": "linear_rescale",
  "slopes": [0.0125, 2.0, 0.02, 1.25, 1.5, 1.5, 1.75],
  "intercepts": [-0.25, -1.0, 0.0, -0.125, -0.5, -0.5, -0.75],
  "score_clip": [0.0, 100.0],
  "score_transform": {"p0": 1.5, "p1": 1.25, "p2": -0.0025, "out_gte_in": "true"},
  "model": "svm_type nu_svr\nkernel_type rbf\ngamma 0.25\nnr_class 2\ntotal_sv 3\nrho -0.25\nSV\n0.75 1:1 2:0.25 3:1 4:1 5:1 6:1 \n-0.5 1:0.125 3:0.25 6:0.125 \n0.125 1:0.5 2:0.75 3:0.5 4:0.5 5:0.625 6:0.75 \n"
}})";

}  // namespace vmafd::test
