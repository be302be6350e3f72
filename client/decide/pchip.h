// Piecewise cubic Hermite interpolation that keeps the data's shape, after Fritsch and Butland. The
// test conditions of AOM and JVET use it, and SciPy's PchipInterpolator is the same.
#pragma once

#include <vector>

namespace vmafd {

class Pchip {
 public:
  // At least two points, whose x rises strictly.
  Pchip(std::vector<double> x, std::vector<double> y);

  double first_x() const { return x_.front(); }
  double last_x() const { return x_.back(); }

  // These take places from the first x to the last.
  double At(double x) const;
  double Integral(double from, double to) const;

 private:
  // Coefficients of the powers of the distance from the piece's start, from the constant up.
  struct Cubic {
    double constant, linear, quadratic, cubic;
  };

  std::vector<double> x_;
  std::vector<Cubic> pieces_;
};

}  // namespace vmafd
